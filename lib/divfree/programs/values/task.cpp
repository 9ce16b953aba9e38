#include "divfree/programs/values/task.hpp"

#include "divfree/base/option_text.hpp"
#include "divfree/enforce/values/side_blend.hpp"
#include "divfree/programs/values/mask_edge.hpp"

namespace divfree::values {
namespace {

std::optional<Expression> parse_values(const std::string& text, std::string_view option,
                                       const FieldSpec& spec) {
  if (text.empty()) return std::nullopt;
  Expression expression(text, option, Expression::Variables::xyzt);
  const std::size_t entries = expression.evaluate().size();
  if (entries != 1 && entries != spec.field.components.size()) {
    refuse("{} '{}' has {} entries, and the field has {}. Give one, or one for each component",
           option, text, entries, spec.field.components.size());
  }
  for (const char letter : {'x', 'y', 'z'}) {
    if (expression.uses(letter) && spec.geometry.letters().find(letter) == std::string::npos) {
      refuse("{} '{}' uses {}, and the field has no such axis. Check --axes", option, text, letter);
    }
  }
  if (expression.uses('t') && !spec.times_known)
    refuse("{} '{}' uses t, and the times are unknown. Pass --dt or --time", option, text);
  return expression;
}

std::vector<Symmetry> parse_group(const std::string& text, const FieldSpec& spec) {
  std::vector<Symmetry> generators;
  for (const std::string& entry : text.empty() ? std::vector<std::string>() : split_list(text)) {
    const std::size_t equals = entry.find('=');
    const Symmetry in_space = parse_symmetry(
        entry.substr(0, equals), equals == entry.npos ? "even" : entry.substr(equals + 1),
        spec.geometry.letters());
    generators.push_back(spec.geometry.mesh ? in_space.in_axes(spec.geometry.mesh->directions)
                                            : in_space);
  }
  return generate_group(generators);
}

void require_meaning(const Task& task, const FieldSpec& spec) {
  const Grid& grid = spec.geometry.grid;
  if (grid.location == Location::faces && !task.is_vector) {
    refuse(
        "values on faces are the components of a vector, and these are scalars. Use --location "
        "centres or nodes");
  }
  if (task.holds_edge &&
      (!task.boundary || spec.geometry.mesh || grid.location == Location::faces)) {
    refuse(
        "--bc mask=fixed needs --boundary, and values on a grid's nodes or centres. Give those, or "
        "drop it");
  }
  if (task.boundary && !spec.geometry.mesh && !task.holds_edge &&
      std::ranges::all_of(grid.axes, &Axis::is_periodic))
    refuse("--boundary has no side to act on, since all are periodic. Drop it, or change --bc");
  if (task.initial && task.first == task.last &&
      spec.field.arrays[0].axes.find('t') == spec.axes.npos) {
    refuse(
        "--initial would replace the whole field, which has no time axis. Name one t in --axes, or "
        "give a series of files");
  }
  if (task.boundary || task.initial || task.group.size() > 1 || task.joins_ends) return;
  if (std::ranges::any_of(grid.axes, &Axis::is_periodic)) {
    refuse(
        "the ends of the periodic axes are taken as distinct points, so there is nothing to "
        "enforce. If the last repeats the first, pass --endpoint repeated");
  }
  refuse("there is nothing to enforce. Pass --boundary, --initial, --symmetry or --bc x=periodic");
}

}  // namespace

Task describe_task(InputField& input, const ValuesOptions& options, bool holds_edge) {
  FieldSpec& spec = input.spec;
  Task task{.boundary = parse_values(options.boundary, "--boundary", spec),
            .initial = parse_values(options.initial, "--initial", spec),
            .group = parse_group(options.symmetry, spec),
            .is_vector = spec.is_vector && !options.scalars,
            .holds_edge = holds_edge};
  for (int a = 0; a < spec.geometry.grid.dimension(); ++a)
    task.joins_ends = task.joins_ends || repeats_end(spec.geometry.grid, a, a);
  for (const FieldSpec& part : *input.all_specs) {
    if (part.scope.group != spec.scope.group) continue;
    if (task.first == nullptr) task.first = &part;
    task.last = &part;
  }
  require_meaning(task, spec);
  if (task.group.size() > 1 && !options.scalars && spec.geometry.dimension > 1 &&
      std::ssize(spec.field.components) > spec.geometry.dimension) {
    refuse(
        "there are more components than axes, and nothing says which of them form a vector. Give "
        "those to --field in a run of their own, or pass --scalars if none do");
  }
  if (task.boundary) spec.facts.push_back({"Boundary", options.boundary, "--boundary"});
  if (task.initial) spec.facts.push_back({"Initial", options.initial, "--initial"});
  if (task.group.size() > 1) {
    spec.facts.push_back({"Symmetry",
                          options.symmetry + (task.is_vector ? ", of a vector" : ", of scalars"),
                          "--symmetry"});
  }
  return task;
}

Formula formula_at(const Expression& expression, const FieldSpec& spec, double time) {
  const std::vector<int> order = spec.is_vector ? spec.geometry.xyz_order() : std::vector<int>();
  return [&expression, &spec, order, time](int component, const Point& point) {
    const std::span<const double> entries =
        expression.evaluate(spec.geometry.in_space(point), time);
    if (entries.size() == 1) return entries[0];
    return entries[order.empty() ? component : std::ranges::find(order, component) - order.begin()];
  };
}

}  // namespace divfree::values
