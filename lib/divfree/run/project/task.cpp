#include "divfree/run/project/task.hpp"

#include <fmt/format.h>

namespace divfree::project {
namespace {

StoredField companion(FieldSpec& spec, const ProjectOptions& options, const std::string& topic,
                      const std::string& option, const std::string& names) {
  const bool scaled = std::ranges::count(options.unscaled, option.substr(2)) == 0;
  StoredField field = describe_companion(spec, names, option, scaled);
  const ReadOptions& read = options.common.read;
  const char* units = scaled ? ", scaled as the field is" : ", already physical";
  spec.facts.push_back({topic, names + ((read.scale + read.offset).empty() ? "" : units), option});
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
  if (formula.evaluate().size() != spec.grid.axes.size()) {
    refuse(
        "--boundary-values '{}' has {} entries. Give one for each of the {} components, in x, y, z "
        "order",
        text, formula.evaluate().size(), spec.grid.axes.size());
  }
  for (const char letter : {'x', 'y', 'z'}) {
    if (formula.uses(letter) && std::ranges::count(spec.grid.axes, letter, &Axis::letter) == 0) {
      refuse("--boundary-values '{}' uses {}, which this grid does not have. Check --axes", text,
             letter);
    }
  }
  if (formula.uses('t') && !spec.times_known) {
    refuse("--boundary-values '{}' uses t, and the times are unknown. Pass --dt or --time", text);
  }
  spec.facts.push_back({"Boundary", text, "--boundary-values"});
  return formula;
}

}  // namespace

Task describe_task(Case& one, const ProjectOptions& options) {
  FieldSpec& spec = one.spec;
  const std::string& scheme = options.common.read.scheme;
  Task task{.scheme = scheme.empty() ? default_scheme(spec.grid) : parse_scheme(scheme)};
  static_cast<void>(axis_operators(spec.grid, task.scheme));  // Refuses what has no meaning.
  if (!options.reference.empty()) {
    task.reference = companion(spec, options, "Reference", "--reference", options.reference);
  }
  if (options.boundary_values.empty()) return task;
  const auto is_fixed = [](const Axis& axis) {
    return std::ranges::count(axis.sides, Side::fixed) > 0;
  };
  if (std::ranges::none_of(spec.grid.axes, is_fixed)) {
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

TaskInputs::TaskInputs(const Comm& comm, const Case& one, const Task& task,
                       const ProjectOptions& options)
    : field(comm, one.spec.field), spec_(one.spec), task_(task), balance_(options.balance) {
  if (task.reference) reference.emplace(comm, *task.reference);
  if (task.boundary_field) boundary_.emplace(comm, *task.boundary_field);
}

std::vector<FrameReader*> TaskInputs::readers() {
  std::vector<FrameReader*> all{&field};
  for (std::optional<FrameReader>* reader : {&reference, &boundary_}) {
    if (*reader) all.push_back(&**reader);
  }
  return all;
}

FixedValues TaskInputs::fixed_values(Frame frame) const {
  FixedValues fixed{.balance = balance_, .precision = spec_.field.precision()};
  if (boundary_) {
    fixed.field = &(*boundary_)[frame];
    fixed.precision = boundary_->stored().precision();
  }
  if (task_.boundary_formula) {
    const std::vector<int> order = spec_.grid.xyz_order();
    fixed.formula = [this, order, time = spec_.time(frame)](int component, const Point& point) {
      return task_.boundary_formula->evaluate(
          point, time)[std::ranges::find(order, component) - order.begin()];
    };
  }
  return fixed;
}

Moved move_reference(Projector& projector, const Field& reference, Field& scratch,
                     FixedValues fixed) {
  fixed.balance = true;
  const double scale = std::ranges::max(projector.project(reference, scratch, fixed).speeds);
  const Constraint& constraint = projector.constraint();
  return {constraint.distance(reference, scratch, scale), constraint.norm(reference, scale)};
}

}  // namespace divfree::project
