#include "divfree/programs/mass/inputs.hpp"

#include "divfree/geometry/sphere.hpp"

namespace divfree::mass {

std::optional<MassTarget> asked_target(const MassOptions& options) {
  if (options.mass.empty()) return std::nullopt;
  return named_target(options.mass).value_or(MassTarget::given);
}

FlowKind flow_kind(const MassOptions& options) {
  return choose_flow(!options.velocity.empty(), !options.momentum.empty());
}

void choose_field(const Comm& world, MassOptions& options, bool allows_flow_alone) {
  ReadOptions& read = options.common.read;
  const bool has_flow = flow_kind(options) != FlowKind::none;
  read.allows_line = true;
  if (options.density.empty() && !(allows_flow_alone && has_flow)) {
    read.field_option = "--density";
    read = name_field(world, options.common, Quantity::density);
    options.density = read.field;
  }
  if (allows_flow_alone && options.density.empty() && !has_flow) {
    read = name_field(world, options.common, Quantity::flow);
    options.velocity = read.field;
  }
  if (options.density.empty() && !options.flow().empty()) {
    read.field = options.flow();
    read.field_option = options.flow_option();
    return;
  }
  read.kind = FieldKind::scalar;
  read.quantity = Quantity::density;
  read.flow = options.flow();
  read.flow_is_momentum = !options.momentum.empty();
  read.field = options.density;
  read.field_option = "--density";
}

MassInputs describe_inputs(InputField& input, const MassOptions& options) {
  FieldSpec& spec = input.spec;
  MassInputs inputs{.flow_kind = flow_kind(options)};
  const bool has_flow = inputs.flow_kind != FlowKind::none;
  if (!spec.geometry.location_known && !spec.is_vector && !is_globe(spec.geometry.grid))
    spec.facts.push_back(
        {"Weights", "a whole cell for each point; --location nodes halves the ends", "assumed"});
  if (has_flow && !spec.is_vector) {
    // On a staggered grid, the flow's shapes tell the input's own geometry which faces are stored.
    static_cast<void>(describe_vector(spec, options.flow(), options.flow_option()));
    spec.facts.push_back({inputs.flow_kind == FlowKind::momentum ? "Momentum" : "Velocity",
                          options.flow(), options.flow_option()});
    inputs.flow = input.series->companion(options.flow_option(), [&](FieldSpec part) {
      part.read.inferred.require_comparable_rates();
      return describe_vector(part, options.flow(), options.flow_option());
    });
    inputs.density = input.series->fields();
    require_times_for_budget(spec.times_known, input.series->length());
  }
  if (has_flow) choose_scheme(spec);
  if (asked_target(options) == MassTarget::given) {
    inputs.given_totals.emplace(spec, options.mass, "--mass", SampleValues::Per::sample_or_frame);
    if (inputs.given_totals->source()) spec.note_coordinates(*inputs.given_totals->source());
  }
  return inputs;
}

void describe_medium(InputField& input, const CheckMassOptions& options, MassInputs& inputs) {
  if (!options.steady_density.empty()) {
    inputs.steady_density = describe_scalar(input.spec, options.steady_density, "--density");
    input.spec.facts.push_back({"Density", options.steady_density + ", steady", "/divfree"});
  }
  if (options.source.empty()) return;
  require_flow_for_source(inputs.flow_kind);
  inputs.source = input.series->companion("--source", [&](const FieldSpec& part) {
    return describe_scalar(part, options.source, "--source");
  });
  input.spec.facts.push_back({"Source", options.source, "--source"});
}

std::vector<std::filesystem::path> files_of(const std::vector<MassInputs>& inputs) {
  std::vector<std::filesystem::path> files;
  for (const MassInputs& input : inputs) {
    if (input.steady_density) add_files(files, *input.steady_density);
    if (input.reference) add_files(files, *input.reference);
    if (input.reference_flow) add_files(files, *input.reference_flow);
  }
  return files;
}

MemoryNeeds memory_needs(bool has_flow) {
  // Without a flow, each frame has a result or a reference, and all frames share the volumes.
  if (!has_flow) return {.values_per_frame = 1, .working_values = 1};
  // A flow adds up to three components and a second copy of the density to each frame. The flux
  // meter's sparse matrices take most of the rest.
  return {.values_per_frame = 5, .working_values = 80};
}

}  // namespace divfree::mass
