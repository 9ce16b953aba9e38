#include "divfree/programs/polar/orbit_worker.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/check/orbit_figures.hpp"
#include "divfree/io/vtk/polyline.hpp"

namespace divfree::polar {

std::vector<std::string> vtk_arrays(bool has_positions) {
  if (!has_positions) return {"time", "velocity"};
  return {"time", "velocity", "position_original"};
}

OrbitWorker::OrbitWorker(const PolarOptions& options, const Trajectories& trajectories,
                         std::span<const std::vector<ResultField>> results, const LoopSetup& loop)
    : options_(options), trajectories_(trajectories), results_(results), loop_(loop) {}

void OrbitWorker::open(const Series& series) {
  series_ = &series;
  parts_.clear();
  const Comm self = Comm::self();
  for (const std::size_t index : series.parts) {
    const InputField& input = trajectories_.inputs[index];
    parts_.push_back({input, FrameReader(self, along_time(input.spec.field)),
                      FrameWriter(self, results_[index][0]),
                      FrameWriter(self, results_[index][1])});
    if (loop_.results == nullptr) continue;
    loop_.results->attach(index, parts_.back().position);
    loop_.results->attach(index, parts_.back().velocity);
  }
}

void OrbitWorker::load(const Batch& batch) {
  const Stopwatch clock;
  if (const Series& series = trajectories_.series.at(batch.input_index); &series != series_)
    open(series);
  // The readers and writers take time for an axis of points, so each sample is their frame 0.
  const Frames samples{batch.frames.samples, {0, 1}};
  for (Part& part : parts_) {
    part.reader.load(samples);
    part.position.begin(samples);
    part.velocity.begin(samples);
  }
  loop_.seconds.read += clock.seconds();
}

OrbitWorker::Trajectory OrbitWorker::join_parts(Index sample) const {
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

Orbit OrbitWorker::correct(Frame frame, const Trajectory& given) const {
  PolarSettings settings{.keep = trajectories_.keep, .mass = options_.mass};
  if (series_->angular_momentum) settings.angular_momentum = series_->angular_momentum->at(frame);
  if (series_->phi0) settings.phi0 = series_->phi0->at(frame);
  for (const Part& part : parts_)
    settings.precision = std::max(settings.precision, part.input.spec.field.precision());
  const FieldSpec& spec = parts_[0].input.spec;
  try {
    return spec.is_vector ? orbit_from_positions(given.times, given.positions,
                                                 spec.geometry.dimension, settings)
                          : orbit_from_radii(given.times, given.radii, settings);
  } catch (const Error& error) {
    std::string label = spec.scope.group == "/" ? "" : spec.scope.group + ": ";
    if (spec.field.samples() > 1) label += fmt::format("sample {}: ", frame.sample);
    throw Error(error.code(), label + error.what());
  }
}

void OrbitWorker::split_into_parts(Index sample, const Motion& motion) {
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

void OrbitWorker::export_line(const FrameId& id, const Trajectory& given,
                              const Motion& motion) const {
  std::vector<LineArray> arrays{{"time", given.times, {}},
                                {"velocity", {}, motion.velocities},
                                {"position_original", {}, given.positions}};
  std::erase_if(arrays, [&](const LineArray& array) { return !loop_.vtk->wants(array.name); });
  write_polyline(loop_.vtk->stem(id), motion.positions, arrays);
}

PackedFigures OrbitWorker::process(const FrameId& id) {
  Seconds& seconds = loop_.seconds;
  Stopwatch clock;
  const Trajectory given = join_parts(id.frame.sample);
  seconds.read += clock.lap();
  const Orbit orbit = correct(id.frame, given);
  seconds.solve += clock.lap();
  const OrbitFigures figures =
      measure_orbit(given.times, given.positions, orbit, options_.mass, options_.mu);
  seconds.check += clock.lap();
  split_into_parts(id.frame.sample, orbit.motion);
  if (loop_.vtk != nullptr) export_line(id, given, orbit.motion);
  seconds.write += clock.lap();
  return pack_figures(figures);
}

void OrbitWorker::write() {
  const Stopwatch clock;
  for (Part& part : parts_) {
    part.position.flush();
    part.velocity.flush();
  }
  loop_.seconds.write += clock.seconds();
}

}  // namespace divfree::polar
