#include "divfree/run/project/worker.hpp"

#include <cmath>

#include "divfree/base/stopwatch.hpp"

namespace divfree::project {
namespace {

bool is_single(const ResultField& result) {
  return result.stored.precision() > precision(NumberType::float64);
}

/// The divergence that a file may show, once rounding to its type has added to the solver's.
double stored_tolerance(const ResultField& result, double tolerance) {
  return is_single(result) ? tolerance + 1e-6 : std::max(1.01 * tolerance, 1e-10);
}

bool needs_multiplier(const ProjectOptions& options, const VtkSeries* vtk) {
  return options.save_multiplier || (vtk != nullptr && vtk->wants("lambda"));
}

}  // namespace

std::vector<std::string> vtk_arrays(const ProjectOptions& options) {
  std::vector<std::string> names{"velocity",          "velocity_original", "correction",
                                 "divergence_before", "divergence_after",  "lambda"};
  if (!options.reference.empty())
    names.insert(names.end(), {"reference", "error_before", "error_after"});
  if (!(options.common.read.mask + options.common.read.solid).empty()) names.emplace_back("fluid");
  return names;
}

Moved move_reference(Projector& projector, const Field& reference, Field& scratch,
                     FixedValues fixed, const Source* source) {
  fixed.balance = true;
  const double scale =
      std::ranges::max(projector.project(reference, scratch, fixed, source).speeds);
  const Constraint& constraint = projector.constraint();
  return {constraint.distance(reference, scratch, scale), constraint.norm(reference, scale)};
}

Worker::Worker(const RankGroups& groups, const ProjectOptions& options,
               const std::vector<Case>& cases, Outputs& outputs)
    : groups_(groups),
      options_(options),
      cases_(cases),
      outputs_(outputs),
      setup_(groups.group(), options, needs_multiplier(options, outputs.vtk())) {
  figures_.sides.resize(cases.size());
}

void Worker::run(std::size_t index, const Task& task, const std::vector<ResultField>& fields,
                 Progress& progress) {
  const Case& one = cases_[index];
  Seconds& seconds = figures_.seconds;
  Stopwatch clock;
  progress.show("setting up");
  groups_.fail_together([&] { setup_.use_case(one.spec, task, is_single(fields[0])); });
  seconds.setup += clock.lap();
  outputs_.begin_case(index);
  {
    std::optional<Inputs> inputs;
    std::vector<FrameWriter> writers;
    groups_.fail_together([&] { inputs.emplace(groups_.group(), one, task, options_); });
    for (const ResultField& field : fields) {
      groups_.fail_together(
          [&] { outputs_.attach(index, writers.emplace_back(groups_.group(), field)); });
    }
    seconds.write += clock.lap();
    const FrameWork work{[&](const Frames& batch) { inputs->load(batch); },
                         [&](Frame frame) { process(index, frame, task, *inputs, writers); },
                         writers};
    for_each_frame(one, groups_, work, progress, seconds);
  }
  clock.lap();
  progress.show("closing the result");
  outputs_.end_case(index);
  seconds.write += clock.lap();
}

void Worker::process(std::size_t index, Frame frame, const Task& task, Inputs& inputs,
                     std::vector<FrameWriter>& writers) {
  Stopwatch clock;
  Seconds& seconds = figures_.seconds;
  setup_.use_obstacles(inputs.obstacles.states(frame));
  const SparseConstraint* sparse = setup_.sparse();
  if (figures_.sides[index].empty()) {
    for (const SideFlux& side : setup_.constraint().fluxes(inputs.field[frame]))
      figures_.sides[index].push_back(side.side);
    if (cases_[index].spec.mask && figures_.sides[index].back() != "mask")
      figures_.sides[index].emplace_back("mask");
  }
  seconds.setup += clock.lap();

  const auto counts = [&](Index point) { return setup_.counts_point(point); };
  FrameReader::Test is_bad;
  if (sparse != nullptr)
    is_bad = [&](Index number, double value) {
      return !std::isfinite(value) && sparse->counts(number);
    };
  std::optional<std::string> bad_input = inputs.field.find_bad_value(frame, is_bad);
  if (!bad_input) bad_input = inputs.find_bad_scalar(frame, counts);
  const std::optional<std::string> bad_reference =
      inputs.reference ? inputs.reference->find_bad_value(frame, is_bad) : std::nullopt;
  if ((bad_input || bad_reference) && !options_.skip_bad_frames) {
    refuse("{}. Repair it, leave that place out with --mask, or pass --skip-bad-frames to {}",
           bad_input ? *bad_input : *bad_reference,
           bad_input ? "leave such frames as they are" : "leave such frames out of the error");
  }
  seconds.read += clock.lap();

  FrameRecord record{{.skipped = 1}, {}};
  if (bad_input) {
    for (FrameWriter& writer : writers) writer.skip(frame);
  } else {
    const Problem problem{
        inputs.field[frame],
        inputs.reference && !bad_reference ? &(*inputs.reference)[frame] : nullptr,
        inputs.fixed_values(frame), inputs.divergence(frame, counts), task.density_changes};
    Field& v = writers[0][frame];
    try {
      setup_.use_medium(inputs.density(frame), inputs.weight(frame));
      seconds.setup += clock.lap();
      record = project(problem, writers[0].field(), v);
    } catch (const Error& error) {
      const std::string label = frame_label(cases_, index, frame);
      throw Error(error.code(), (label.empty() ? "" : label + ": ") + error.what());
    }
    clock.lap();
    if (options_.save_multiplier)
      setup_.view().multiplier(setup_.projector().multiplier(), writers[1][frame][0]);
    if (const VtkSeries* vtk = outputs_.vtk(); vtk != nullptr && vtk->wants(frame))
      export_frame(vtk->stem(index, frame), problem, v);
    if (sparse != nullptr) sparse->blank(v);
    seconds.write += clock.lap();
  }
  record.figures.case_index = static_cast<double>(index);
  record.figures.sample = static_cast<double>(frame.sample);
  record.figures.time = static_cast<double>(frame.time);
  figures_.frames.push_back(std::move(record));
}

double Worker::second_opinion(const Problem& problem, const Field& field,
                              const std::vector<double>& speeds) {
  const Slab* source = problem.divergence ? &problem.divergence->values : nullptr;
  if (setup_.sparse() == nullptr) return setup_.opinion().measure(field, source, speeds);
  Field flux = setup_.constraint().make_field();
  setup_.sparse()->mass_flux(field, flux);
  return setup_.opinion().measure(flux, source, speeds);
}

FrameRecord Worker::project(const Problem& problem, const ResultField& stored, Field& v) {
  Projector& projector = setup_.projector();
  const Constraint& constraint = setup_.constraint();
  const auto& [u, reference, fixed, divergence, density_changes] = problem;
  const Stopwatch clock;
  std::optional<Source> source;
  if (divergence)
    source = {setup_.sparse()->integrate(divergence->values), divergence->uncertainty,
              density_changes};
  FrameRecord record;
  FrameFigures& figures = record.figures;
  if (reference != nullptr)
    figures.reference_moved =
        move_reference(projector, *reference, v, fixed, source ? &*source : nullptr);

  const Projection result = projector.project(u, v, fixed, source ? &*source : nullptr);
  figures.before = result.before;
  figures.after = stored.round(v) ? projector.measure_again(v, result.speeds) : result.after;
  if (!(figures.after.value <= stored_tolerance(stored, options_.tolerance))) {
    fail(
        "rounding to the stored type leaves a relative divergence of {:.3g}: the values are out of "
        "its "
        "range, or small beside their offset. Pass --dtype f64, or store physical values",
        figures.after.value);
  }
  figures.second_before = second_opinion(problem, u, result.speeds);
  figures.second_after = second_opinion(problem, v, result.speeds);
  figures.fixed = result.fixed;
  figures.passes = result.passes;
  figures.iterations = result.iterations;
  figures_.solver = projector.solver_name();
  figures_.second_scheme = setup_.opinion().scheme();

  double scale = std::ranges::max(result.speeds);
  figures.change = {constraint.distance(u, v, scale), constraint.norm(u, scale)};
  if (figures.change.norm == 0) figures.change.norm = figures.change.distance;
  if (reference != nullptr) {
    scale = std::max(scale, std::ranges::max(constraint.speeds(*reference)));
    figures.has_reference = 1;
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

void Worker::export_frame(const std::filesystem::path& stem, const Problem& problem,
                          const Field& v) {
  const PointView& view = setup_.view();
  const Projector& projector = setup_.projector();
  const Field& u = problem.u;
  const Field* reference = problem.reference;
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
  arrays.push_back({"fluid", false, [&](int /*c*/, Slab& values) {
                      for (Index p = 0; p < values.size(); ++p)
                        values.values()[p] = setup_.counts_point(p) ? 1 : 0;
                    }});
  std::erase_if(arrays,
                [&](const ExportArray& array) { return !outputs_.vtk()->wants(array.name); });
  setup_.exporter().write(stem, arrays);
}

}  // namespace divfree::project
