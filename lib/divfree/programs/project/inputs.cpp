#include "divfree/programs/project/inputs.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "divfree/io/companion_units.hpp"
#include "divfree/operators/grid/latitude_axis.hpp"
#include "divfree/programs/common/inputs.hpp"

namespace divfree::project {
namespace {

/// A vector like the field. It has the field's scale and offset, unless --unscaled names its
/// option.
StoredField companion(FieldSpec& spec, const ProjectOptions& options, const std::string& topic,
                      const std::string& option, const std::string& names) {
  const bool scaled = std::ranges::count(options.unscaled, option.substr(2)) == 0;
  StoredField field = describe_companion(spec, names, option, scaled);
  const ReadOptions& read = spec.read;
  const char* units = scaled ? ", scaled as the field is" : ", already physical";
  spec.facts.push_back({topic, names + (!read.scale && !read.offset ? "" : units), option});
  return field;
}

Expression boundary_formula(FieldSpec& spec, const std::string& text) {
  const auto parse = [&] {
    try {
      return Expression(text, "--boundary-values", Expression::Variables::xyzt);
    } catch (const Error& error) {
      refuse("{}; or name a dataset. {}", error.what(), describe_contents(spec.scope.file));
    }
  };
  Expression formula = parse();
  const Index entries = std::ssize(formula.evaluate());
  if (entries != spec.geometry.dimension &&
      !(entries == 3 && spec.geometry.keeps_third_component())) {
    refuse(
        "--boundary-values '{}' has {} entries. Give one for each of the {} components, in x, y, z "
        "order",
        text, entries, spec.geometry.dimension);
  }
  for (const char letter : {'x', 'y', 'z'}) {
    const auto points_that_way = [&](int c) { return spec.geometry.direction(c) == letter - 'x'; };
    if (formula.uses(letter) && std::ranges::none_of(spec.geometry.xyz_order(), points_that_way)) {
      refuse("--boundary-values '{}' uses {}, which this domain does not have. Check --axes", text,
             letter);
    }
  }
  if (formula.uses('t') && !spec.times_known) {
    refuse("--boundary-values '{}' uses t, and the times are unknown. Pass --dt or --time", text);
  }
  spec.facts.push_back({"Boundary", text, "--boundary-values"});
  return formula;
}

void describe_density(ProjectInputs& inputs, InputField& input, const std::string& name) {
  inputs.density = input.series->companion(
      "--density", [&](const FieldSpec& part) { return describe_scalar(part, name, "--density"); });
  inputs.density_changes = inputs.density.size() > 1 || inputs.density[0].times() > 1;
  if (inputs.density_changes) input.spec.read.inferred.require_comparable_rates();
  if (inputs.density_changes && !input.spec.times_known) {
    refuse(
        "the density changes with time, and its rate of change needs the times. Pass --dt or "
        "--time");
  }
  input.spec.facts.push_back({"Density",
                              name + (inputs.density_changes ? ", changing with time" : ", steady"),
                              "--density"});
}

std::optional<StoredField> scalar(FieldSpec& spec, const std::string& topic,
                                  const std::string& option, const std::string& name) {
  if (name.empty()) return std::nullopt;
  spec.facts.push_back({topic, name, option});
  return describe_scalar(spec, name, option);
}

}  // namespace

std::vector<std::filesystem::path> ProjectInputs::files() const {
  std::vector<std::filesystem::path> all;
  for (const auto& field : {reference, boundary_field, source, weight}) {
    if (field) add_files(all, *field);
  }
  return all;
}

ProjectInputs describe_inputs(InputField& input, const ProjectOptions& options) {
  FieldSpec& spec = input.spec;
  ProjectInputs inputs;
  choose_scheme(spec);
  const Norm asked = options.norm.value_or(Norm::points);
  inputs.correction.norm = norm_on(spec.geometry.metric(), asked);
  const char* source = options.norm ? "--norm" : "the default";
  spec.facts.push_back({"Norm", std::string(name(inputs.correction.norm)),
                        inputs.correction.norm == asked ? source : "the sphere"});
  if (!options.density.empty()) describe_density(inputs, input, options.density);
  inputs.source = scalar(spec, "Source", "--source", options.source);
  if (inputs.source)
    convert_source(spec, *inputs.source, inputs.density.empty() ? nullptr : inputs.density.data());
  inputs.weight = scalar(spec, "Weight", "--weight", options.weight);
  if (!options.reference.empty())
    inputs.reference = companion(spec, options, "Reference", "--reference", options.reference);
  if (options.boundary_values.empty()) return inputs;
  if (!spec.geometry.has_side(Side::fixed)) {
    refuse(
        "--boundary-values applies to fixed sides, and there is none. Name them, as in --bc "
        "x-=fixed");
  }
  if (names_arrays(spec.scope, options.boundary_values)) {
    inputs.boundary_field =
        companion(spec, options, "Boundary", "--boundary-values", options.boundary_values);
  } else {
    inputs.boundary_formula = boundary_formula(spec, options.boundary_values);
  }
  return inputs;
}

}  // namespace divfree::project
