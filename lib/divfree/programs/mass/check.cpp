#include <string>
#include <vector>

#include "divfree/base/option_text.hpp"
#include "divfree/io/results/record.hpp"
#include "divfree/programs/mass/check_frames.hpp"
#include "divfree/programs/mass/check_report.hpp"
#include "divfree/programs/mass/references.hpp"

namespace divfree {
namespace {

/// With no field named, a result of divfree is checked for what its latest run made it obey.
void recall_fields(CheckMassOptions& options, Record record, MassCriteria& criteria) {
  if (!(options.density + options.velocity + options.momentum).empty()) return;
  const std::vector<RecordedField> fields = recorded_fields(record);
  if (fields.empty()) return;
  const ReadOptions& latest = fields[0].read;
  if (latest.quantity == Quantity::flow) {
    options.velocity = latest.field;
    options.steady_density = record["steady-density"];
    if (options.steady_density.empty()) options.density = record["density"];
    if (options.source.empty()) options.source = record["source"];
    criteria.was_projected = true;
  } else if (latest.quantity == Quantity::density) {
    options.density = latest.field;
    if (!(options.mass + options.reference).empty()) return;
    options.velocity = record["velocity"];
    options.momentum = record["momentum"];
    criteria.continuity_decides = false;
    if (record["mass"] != "budget") options.mass = record["mass"];
  }
}

}  // namespace

ExitCode check_mass_files(const Comm& world, CheckMassOptions options, std::ostream& out) {
  const Record record = first_record(world, options.common);
  MassCriteria criteria{.tolerance = options.tolerance};
  recall_fields(options, record, criteria);
  mass::choose_field(world, options, true);
  criteria.has_density = !options.density.empty();
  criteria.has_flow = !options.flow().empty();
  criteria.target = choose_check_target(mass::asked_target(options), criteria.has_density,
                                        !options.reference.empty());
  require_matching_references(criteria.has_density, mass::flow_kind(options),
                              !options.reference.empty(), !options.reference_flow.empty());
  options.common.read.geometry.allows_fixed_mask_edge = true;

  Job job(world, options.common, {.name = "check_mass", .writes_result = false}, out);
  std::vector<mass::MassInputs> inputs;
  job.describe([&](InputField& input) {
    mass::MassInputs& beside = inputs.emplace_back(mass::describe_inputs(input, options));
    mass::describe_medium(input, options, beside);
    mass::describe_references(input.spec, options, beside);
  });
  OutputPlan plan{.vtk_arrays = {criteria.has_density ? "density" : "velocity"},
                  .other_inputs = mass::files_of(inputs)};
  MemoryNeeds needs = mass::memory_needs(criteria.has_flow);
  if (criteria.has_flow) {
    plan.vtk_arrays.emplace_back("residual");
    needs.working_values += 50;  // The residual and its floor take about 15 more vector fields.
    needs.working_values += 20;  // The figures keep each value's volume and place, and transforms.
  }
  if (!options.source.empty()) needs.values_per_frame += 1;
  if (inputs[0].reference_flow) needs.values_per_frame += 3;
  if (!job.start(plan, [&](std::size_t /*index*/) { return needs; })) return ExitCode::done;

  criteria.precisions = mass::precisions_of(job.inputs()[0], inputs[0]);
  if (record.contains("solver-tol"))
    criteria.solver_tolerance = parse_numbers(record.at("solver-tol"), "/divfree")[0];
  mass::FrameChecker checker(inputs, criteria.was_projected);
  return job.finish(exit_code(mass::report_check(job, options, criteria, job.run(checker))));
}

}  // namespace divfree
