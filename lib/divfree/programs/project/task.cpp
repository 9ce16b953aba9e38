#include "divfree/programs/project/task.hpp"

#include <fmt/format.h>

#include "divfree/base/option_text.hpp"
#include "divfree/programs/common/series.hpp"

namespace divfree::project {
namespace {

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
  if (entries != spec.geometry.dimension && !(entries == 3 && spec.geometry.is_one_cell_thick())) {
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

void describe_density(Task& task, InputField& input, const std::string& name) {
  for (const FieldSpec* spec : series_of(input)) {
    StoredField part = describe_scalar(*spec, name, "--density");
    const bool repeats =
        !task.density.empty() && part.arrays[0].file == task.density[0].arrays[0].file;
    if (!repeats || part.times() > 1) task.density.push_back(std::move(part));
  }
  task.density_changes = task.density.size() > 1 || task.density[0].times() > 1;
  if (task.density_changes && !input.spec.times_known) {
    refuse(
        "the density changes with time, and its rate of change needs the times. Pass --dt or "
        "--time");
  }
  input.spec.facts.push_back({"Density",
                              name + (task.density_changes ? ", changing with time" : ", steady"),
                              "--density"});
}

std::optional<StoredField> scalar(FieldSpec& spec, const std::string& topic,
                                  const std::string& option, const std::string& name) {
  if (name.empty()) return std::nullopt;
  spec.facts.push_back({topic, name, option});
  return describe_scalar(spec, name, option);
}

}  // namespace

std::vector<std::filesystem::path> Task::files() const {
  std::vector<std::filesystem::path> all;
  for (const auto& field : {reference, boundary_field, source, weight}) {
    if (field) add_files(all, *field);
  }
  for (const StoredField& part : density) add_files(all, part);
  return all;
}

bool has_fixed_side(const FieldSpec& spec) {
  return std::ranges::count(*spec.read.geometry.bc, Side::fixed, &SideKinds::value_type::second) >
         0;
}

Task describe_task(InputField& input, const ProjectOptions& options) {
  FieldSpec& spec = input.spec;
  Task task;
  task.scheme = choose_scheme(spec);
  task.correction.norm = options.norm.value_or(Norm::points);
  spec.facts.push_back(
      {"Norm", std::string(name(task.correction.norm)), options.norm ? "--norm" : "the default"});
  if (!options.density.empty()) describe_density(task, input, options.density);
  task.source = scalar(spec, "Source", "--source", options.source);
  task.weight = scalar(spec, "Weight", "--weight", options.weight);
  if (!options.reference.empty())
    task.reference = companion(spec, options, "Reference", "--reference", options.reference);
  if (options.boundary_values.empty()) return task;
  if (!has_fixed_side(spec)) {
    refuse(
        "--boundary-values applies to fixed sides, and there is none. Name them, as in --bc "
        "x-=fixed");
  }
  if (names_arrays(spec.scope, options.boundary_values)) {
    task.boundary_field =
        companion(spec, options, "Boundary", "--boundary-values", options.boundary_values);
  } else {
    task.boundary_formula = boundary_formula(spec, options.boundary_values);
  }
  return task;
}

}  // namespace divfree::project
