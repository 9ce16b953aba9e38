#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "divfree/programs/air.hpp"
#include "divfree/programs/air/inputs.hpp"
#include "divfree/programs/figures_report.hpp"
#include "divfree/programs/mass/inputs.hpp"

namespace divfree {
namespace {

using InitialTotals = std::map<mass::SampleKey, double>;

/// The result's fields are the surface pressure and then the constituents. An excerpt needs the
/// pressure even if that does not change.
class AirRepairer : public FrameProcessor<RepairedAir> {
public:
  AirRepairer(const Job& job, const std::vector<air::AirInputs>& inputs,
              const InitialTotals& initial)
      : job_(job), inputs_(inputs), initial_(initial) {}

  void begin_input(const FrameContext& context) override {
    const air::AirInputs& own = inputs_[context.input_index];
    reader_.emplace(context.comm, own);
    written_ = own.atmosphere;
    std::vector<Storage> storages;
    for (const FrameWriter& writer : context.writers)
      storages.push_back(air::storage_of(writer.field().stored));
    written_->store_as(storages);
  }
  void load(const Frames& batch) override { reader_->load(batch); }

  RepairedAir process(const FrameContext& context, Frame frame) override {
    const Stopwatch clock;
    const air::AirInputs& own = inputs_[context.input_index];
    const AirFrame given = reader_->frame(context, frame);
    const Slab& areas = context.geometry.volumes();
    const AirTotals before = total_air(own.atmosphere, given, areas);
    if (!before.are_finite()) reader_->refuse_bad_value(context, frame);
    const double target = own.budget.right_total(
        before, initial_.at(mass::sample_of(job_, {context.input_index, frame})),
        own.given_totals ? own.given_totals->at(frame) : 0);

    Slab& pressure = context.writers[0][frame][0];
    AirResult result{*written_, pressure};
    for (std::size_t c = 0; c < own.constituents.size(); ++c)
      result.constituents.push_back(&context.writers[c + 1][frame]);
    AirRepair repair = enforce_air(given, before, areas, own.budget.goal(target), result);
    context.seconds.solve += clock.seconds();
    context.export_frame(
        frame, {{"surface_pressure", false, [&](int /*c*/, Slab& out) { out.assign(pressure); }}});
    return {std::move(repair), target};
  }

private:
  const Job& job_;
  const std::vector<air::AirInputs>& inputs_;
  const InitialTotals& initial_;
  std::optional<air::ColumnReader> reader_;
  std::optional<Atmosphere> written_;
};

InitialTotals measure_initial_states(Job& job, const std::vector<air::AirInputs>& inputs) {
  const auto initial_frames = [&](const InputField& input) {
    Frames frames = input.selected;
    const auto index = static_cast<std::size_t>(&input - job.inputs().data());
    frames.times.end = frames.times.begin + (air::is_initial(job, {index, frames[0]}) ? 1 : 0);
    return frames;
  };
  air::AirMeter meter(job, inputs);
  InitialTotals totals;
  for (const auto& row : job.measure(meter, initial_frames)) {
    const AirBudget& budget = inputs[row.input_index].budget;
    budget.require_conserved(
        holds_its_air(job.inputs()[row.input_index].spec.geometry, row.figures.area));
    totals[mass::sample_of(job, row)] = budget.total(row.figures).mass;
  }
  return totals;
}

OutputPlan plan_outputs(const Job& job, const std::vector<air::AirInputs>& inputs,
                        const EnforceMassOptions& options) {
  const AirBudget& budget = inputs[0].budget;
  const char* usual_mass = budget.target == AirTarget::none ? "own" : "first";
  OutputPlan plan{.record = {{"air", budget.is_dry_air ? "dry" : "tracer"},
                             // No later run may take the surface pressure for a density.
                             {"quantity", "any"},
                             {"mass", options.mass.empty() ? usual_mass : options.mass},
                             {"surface-pressure", options.air.surface_pressure},
                             {"humidity", options.air.humidity},
                             {"density", options.density},
                             {"levels", options.air.levels}},
                  .vtk_arrays = {"surface_pressure"},
                  .other_inputs = air::files_of(inputs)};
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const InputField& input = job.inputs()[k];
    std::vector<ResultField>& fields = plan.fields.emplace_back();
    const auto replace = [&](const StoredField& field) {
      fields.push_back(ResultField::replacing(field, input.selected, options.common.float64));
    };
    replace(input.spec.field);
    for (const StoredField& constituent : inputs[k].constituents) replace(constituent);
  }
  return plan;
}

}  // namespace

ExitCode enforce_air_files(const Comm& world, EnforceMassOptions options, std::ostream& out) {
  const Bounds& bounds = options.bounds;
  if ((std::isfinite(bounds.low) && bounds.low != 0) || std::isfinite(bounds.high) ||
      options.method == MassMethod::nearest) {
    refuse(
        "on layers of air, values are always kept from falling below 0, and scaled to their total. "
        "Drop --min, --max and --method");
  }
  const AirNames names = air::choose_variables(world, options);
  Job job(world, options.common, {.name = "enforce_mass"}, out);
  const std::vector<air::AirInputs> inputs = air::describe_inputs(job, names, options);
  const auto needs = [&](std::size_t k) {
    return MemoryNeeds{.values_per_frame = 2 * inputs[k].layer_values() + 1, .working_values = 5};
  };
  if (!job.start(plan_outputs(job, inputs, options), needs)) return ExitCode::done;

  const InitialTotals initial = measure_initial_states(job, inputs);
  AirRepairer repairer(job, inputs, initial);
  auto rows = job.run(repairer);
  job.report_frames(rows);
  Report& report = job.report();
  const std::vector<std::string> notes =
      notes_on_repairs(inputs[0].budget, rows.size() == initial.size());
  set_figures(report, summarise_air_repairs(inputs[0].budget, figures_of(std::move(rows))));
  report.line("Drift", "{drift.before} -> {drift.after} from the target");
  if (inputs[0].budget.is_dry_air) report.line("Pressure", "shifted by up to {shift_pa} Pa");
  report.line("Scaling", "by up to {scaling_percent}%; negative values set to 0: {negative.count}");
  add_notes(report, notes);
  return job.finish(ExitCode::done);
}

}  // namespace divfree
