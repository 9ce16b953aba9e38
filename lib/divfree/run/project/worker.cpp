#include "divfree/run/project/worker.hpp"

#include "divfree/base/stopwatch.hpp"

namespace divfree::project {
namespace {

/// The divergence that a file may show, once rounding to its type has added to the solver's.
double stored_tolerance(const ResultField& result, double tolerance) {
  const bool single = result.stored.precision() > precision(NumberType::float64);
  return single ? tolerance + 1e-6 : std::max(1.01 * tolerance, 1e-10);
}

}  // namespace

std::vector<std::string> vtk_arrays(const ProjectOptions& options) {
  std::vector<std::string> names{"velocity",          "velocity_original", "correction",
                                 "divergence_before", "divergence_after",  "lambda"};
  if (!options.reference.empty())
    names.insert(names.end(), {"reference", "error_before", "error_after"});
  return names;
}

Worker::Tools::Tools(const Domain& domain, Scheme scheme, const ProjectorOptions& options)
    : domain(domain),
      projector(domain, scheme, options),
      second_opinion(domain, scheme),
      view(projector.constraint().make_point_view()) {}

Worker::Worker(const RankGroups& groups, const ProjectOptions& options,
               const std::vector<Case>& cases, Outputs& outputs)
    : groups_(groups), options_(options), cases_(cases), outputs_(outputs) {}

void Worker::prepare(const Case& one, const Task& task, const ResultField& result) {
  const VtkSeries* vtk = outputs_.vtk();
  if (!tools_ || tools_->domain.grid() != one.spec.grid) {
    const bool needs_multiplier =
        options_.save_multiplier || (vtk != nullptr && vtk->wants("lambda"));
    tools_.reset();
    tools_.emplace(Domain(groups_.group(), one.spec.grid), task.scheme,
                   ProjectorOptions{options_.tolerance, needs_multiplier});
  }
  if (vtk != nullptr) {
    tools_->vtk.emplace(tools_->domain, options_.common.vtk_stride,
                        result.stored.precision() > precision(NumberType::float64));
  }
  figures_.solver = tools_->projector.solver_name();
  figures_.second_scheme = name(tools_->second_opinion.scheme());
  figures_.sides.push_back(tools_->projector.constraint().side_names());
}

void Worker::run(std::size_t index, const Task& task, const std::vector<ResultField>& fields,
                 Progress& progress) {
  const Case& one = cases_[index];
  Seconds& seconds = figures_.seconds;
  Stopwatch clock;
  progress.show("setting up");
  groups_.fail_together([&] { prepare(one, task, fields[0]); });
  seconds.setup += clock.lap();
  outputs_.begin_case(index);
  {
    std::optional<TaskInputs> inputs;
    std::vector<FrameWriter> writers;
    groups_.fail_together([&] { inputs.emplace(groups_.group(), one, task, options_); });
    for (const ResultField& field : fields) {
      groups_.fail_together(
          [&] { outputs_.attach(index, writers.emplace_back(groups_.group(), field)); });
    }
    FrameStreams streams{inputs->readers(), {}};
    for (FrameWriter& writer : writers) streams.writers.push_back(&writer);
    seconds.write += clock.lap();
    for_each_frame(one, groups_, streams, progress, seconds,
                   [&](Frame frame) { process(index, frame, *inputs, writers); });
  }
  clock.lap();
  progress.show("closing the result");
  outputs_.end_case(index);
  seconds.write += clock.lap();
}

void Worker::process(std::size_t index, Frame frame, const TaskInputs& inputs,
                     std::vector<FrameWriter>& writers) {
  Stopwatch clock;
  const std::optional<std::string> bad_input = inputs.field.find_bad_value(frame);
  const std::optional<std::string> bad_reference =
      inputs.reference ? inputs.reference->find_bad_value(frame) : std::nullopt;
  if ((bad_input || bad_reference) && !options_.skip_bad_frames) {
    refuse("{}. Repair it, or pass --skip-bad-frames to {}",
           bad_input ? *bad_input : *bad_reference,
           bad_input ? "leave such frames as they are" : "leave such frames out of the error");
  }
  figures_.seconds.read += clock.lap();

  FrameRecord record{{.skipped = 1}, {}};
  if (bad_input) {
    for (FrameWriter& writer : writers) writer.skip(frame);
  } else {
    const Field* reference =
        inputs.reference && !bad_reference ? &(*inputs.reference)[frame] : nullptr;
    try {
      record = project(frame, inputs, reference, writers[0]);
    } catch (const Error& error) {
      const std::string label = frame_label(cases_, index, frame);
      throw Error(error.code(), (label.empty() ? "" : label + ": ") + error.what());
    }
    clock.lap();
    if (options_.save_multiplier)
      tools_->view->multiplier(tools_->projector.multiplier(), writers[1][frame][0]);
    if (const VtkSeries* vtk = outputs_.vtk(); vtk != nullptr && vtk->wants(frame)) {
      export_frame(vtk->stem(index, frame), inputs.field[frame], writers[0][frame], reference);
    }
    figures_.seconds.write += clock.lap();
  }
  record.figures.case_index = static_cast<double>(index);
  record.figures.sample = static_cast<double>(frame.sample);
  record.figures.time = static_cast<double>(frame.time);
  figures_.frames.push_back(std::move(record));
}

FrameRecord Worker::project(Frame frame, const TaskInputs& inputs, const Field* reference,
                            FrameWriter& writer) {
  Projector& projector = tools_->projector;
  const Constraint& constraint = projector.constraint();
  const Field& u = inputs.field[frame];
  Field& v = writer[frame];
  const FixedValues fixed = inputs.fixed_values(frame);
  const Stopwatch clock;
  FrameRecord record;
  FrameFigures& figures = record.figures;
  if (reference != nullptr)
    figures.reference_moved = move_reference(projector, *reference, v, fixed);

  const Projection result = projector.project(u, v, fixed);
  figures.before = result.before;
  figures.after =
      writer.field().round(v) ? projector.measure_again(v, result.speeds) : result.after;
  if (!(figures.after.value <= stored_tolerance(writer.field(), options_.tolerance))) {
    fail(
        "rounding to the stored type leaves a relative divergence of {:.3g}: the values are out of "
        "its "
        "range, or small beside their offset. Pass --dtype f64, or store physical values",
        figures.after.value);
  }
  figures.second_before = tools_->second_opinion.measure(u, result.speeds);
  figures.second_after = tools_->second_opinion.measure(v, result.speeds);
  figures.fixed = result.fixed;
  figures.passes = result.passes;
  figures.iterations = result.iterations;

  double scale = std::ranges::max(result.speeds);
  figures.change = {constraint.distance(u, v, scale), constraint.norm(u, scale)};
  if (figures.change.norm == 0) figures.change.norm = figures.change.distance;
  if (reference != nullptr) {
    scale = std::max(scale, std::ranges::max(largest_magnitudes(*reference)));
    figures.error_before = {constraint.distance(u, *reference, scale),
                            figures.reference_moved.norm};
    figures.error_after = {constraint.distance(v, *reference, scale), figures.reference_moved.norm};
  }
  const std::vector<SideFlux> before = constraint.fluxes(u);
  const std::vector<SideFlux> after = constraint.fluxes(v);
  for (std::size_t s = 0; s < before.size(); ++s) {
    record.fluxes.insert(record.fluxes.end(), {before[s].outflow, after[s].outflow});
  }
  figures_.seconds.solve += result.solve_seconds;
  figures_.seconds.check += clock.seconds() - result.solve_seconds;
  return record;
}

void Worker::export_frame(const std::filesystem::path& stem, const Field& u, const Field& v,
                          const Field* reference) {
  const PointView& view = *tools_->view;
  const Projector& projector = tools_->projector;
  std::vector<ExportArray> arrays;
  const auto add_vector = [&](const char* name, const Field& field, const Field* less) {
    arrays.push_back({name, true, [&, less](int c, Slab& values) {
                        view.component(field, c, values);
                        if (less == nullptr) return;
                        Slab other(values.comm(), values.shape());
                        view.component(*less, c, other);
                        values.add(-1, other);
                      }});
  };
  const auto add_divergence = [&](const char* name, const Slab& balance) {
    arrays.push_back(
        {name, false, [&](int /*c*/, Slab& values) { view.divergence(balance, values); }});
  };
  add_vector("velocity", v, nullptr);
  add_vector("velocity_original", u, nullptr);
  add_vector("correction", v, &u);
  add_divergence("divergence_before", projector.balance_before());
  add_divergence("divergence_after", projector.balance_after());
  arrays.push_back({"lambda", false, [&](int /*c*/, Slab& values) {
                      view.multiplier(projector.multiplier(), values);
                    }});
  if (reference != nullptr) {
    add_vector("reference", *reference, nullptr);
    add_vector("error_before", u, reference);
    add_vector("error_after", v, reference);
  }
  std::erase_if(arrays,
                [&](const ExportArray& array) { return !outputs_.vtk()->wants(array.name); });
  tools_->vtk->write(stem, arrays);
}

}  // namespace divfree::project
