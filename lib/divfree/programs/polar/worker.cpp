#include "divfree/programs/polar/worker.hpp"

#include <cmath>

#include "divfree/io/vtk/polyline.hpp"

namespace divfree::polar {

Worker::Worker(const PolarOptions& options, const Inputs& inputs, std::size_t track,
               const OutputPlan& plan, Outputs& outputs, Seconds& seconds)
    : options_(options),
      track_(inputs.tracks[track]),
      index_(track),
      settings_{.keep = inputs.keep, .mass = options.mass},
      vtk_(outputs.vtk()),
      seconds_(seconds) {
  const Comm self = Comm::self();
  for (const std::size_t index : track_.parts) {
    const InputField& input = inputs.cases[index];
    parts_.push_back({input, FrameReader(self, along_time(input.spec.field)),
                      FrameWriter(self, plan.fields[index][0]),
                      FrameWriter(self, plan.fields[index][1])});
    outputs.attach(index, parts_.back().position);
    outputs.attach(index, parts_.back().velocity);
    settings_.precision = std::max(settings_.precision, input.spec.field.precision());
  }
}

std::vector<std::string> Worker::vtk_arrays(bool has_positions) {
  if (!has_positions) return {"time", "velocity"};
  return {"time", "velocity", "position_original"};
}

Worker::Trajectory Worker::take(Index sample) const {
  Trajectory given;
  for (const Part& part : parts_) {
    const FieldSpec& spec = part.input.spec;
    const Range times = part.input.selected.times;
    const Index first = spec.field.first.time;
    const auto is_bad = [&, stored = spec.field.times()](Index number, double value) {
      return times.contains(first + number % stored) &&
             !(std::isfinite(value) && (spec.is_vector || value > 0));
    };
    if (const auto bad = part.reader.find_bad_value({sample, 0}, is_bad)) {
      refuse("{}. Give finite {}, or leave it out with --frames or --samples", *bad,
             spec.is_vector ? "positions" : "radii with r > 0");
    }
    const Field& field = part.reader[{sample, 0}];
    for (Index t = times.begin; t < times.end; ++t) {
      given.times.push_back(spec.time({sample, t}));
      Point point{};
      for (std::size_t c = 0; c < field.size(); ++c) point.at(c) = field[c].values()[t - first];
      if (spec.is_vector) {
        given.positions.push_back(point);
      } else {
        given.radii.push_back(point[0]);
      }
    }
  }
  return given;
}

Orbit Worker::correct(Index sample, const Trajectory& given) const {
  const FieldSpec& spec = parts_[0].input.spec;
  PolarSettings settings = settings_;
  if (!track_.angular_momenta.empty()) settings.angular_momentum = track_.angular_momenta[sample];
  if (!track_.phi0s.empty()) settings.phi0 = track_.phi0s[sample];
  try {
    return spec.is_vector ? orbit_from_positions(given.times, given.positions,
                                                 spec.geometry.dimension, settings)
                          : orbit_from_radii(given.times, given.radii, settings);
  } catch (const Error& error) {
    std::string name = spec.scope.group == "/" ? "" : spec.scope.group + ": ";
    if (spec.field.samples() > 1) name += fmt::format("sample {}: ", sample);
    throw Error(error.code(), name + error.what());
  }
}

void Worker::put(Index sample, const Motion& motion) {
  Index first = 0;
  for (Part& part : parts_) {
    const Index times = part.input.selected.times.size();
    const auto copy = [&](const std::vector<Point>& points, Field& field) {
      for (std::size_t c = 0; c < field.size(); ++c) {
        for (Index t = 0; t < times; ++t) field[c].values()[t] = points[first + t].at(c);
      }
    };
    copy(motion.positions, part.position[{sample, 0}]);
    copy(motion.velocities, part.velocity[{sample, 0}]);
    first += times;
  }
}

void Worker::export_line(Index sample, const Trajectory& given, const Motion& motion) const {
  std::vector<LineArray> arrays{{"time", given.times, {}},
                                {"velocity", {}, motion.velocities},
                                {"position_original", {}, given.positions}};
  std::erase_if(arrays, [&](const LineArray& array) { return !vtk_->wants(array.name); });
  write_polyline(vtk_->stem(track_.parts[0], {sample, parts_[0].input.selected.times.begin}),
                 motion.positions, arrays);
}

Figures Worker::process(Index sample) {
  Stopwatch clock;
  const Trajectory given = take(sample);
  seconds_.read += clock.lap();
  const Orbit orbit = correct(sample, given);
  seconds_.solve += clock.lap();
  Figures figures = measure(given.times, given.positions, orbit, options_);
  figures.track = static_cast<double>(index_);
  figures.sample = static_cast<double>(sample);
  seconds_.check += clock.lap();
  put(sample, orbit.motion);
  if (vtk_ != nullptr) export_line(sample, given, orbit.motion);
  seconds_.write += clock.lap();
  return figures;
}

void Worker::run(Range samples, std::vector<Figures>& rows) {
  const Index step = batch_size(parts_.back().input.spec.frames().times.end);
  for (Index first = samples.begin; first < samples.end; first += step) {
    const Frames batch{samples.intersect({first, first + step}), {0, 1}};
    Stopwatch clock;
    for (Part& part : parts_) {
      part.reader.load(batch);
      part.position.begin(batch);
      part.velocity.begin(batch);
    }
    seconds_.read += clock.lap();
    for (Index sample = first; sample < batch.samples.end; ++sample)
      rows.push_back(process(sample));
    clock.lap();
    for (Part& part : parts_) {
      part.position.flush();
      part.velocity.flush();
    }
    seconds_.write += clock.lap();
  }
}

}  // namespace divfree::polar
