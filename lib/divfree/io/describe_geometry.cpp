#include <map>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/io/describe.hpp"

namespace divfree {
namespace {

/// NAME, or NAME with a comparison such as <0.
StoredField describe_region(FieldSpec& spec, std::optional<Threshold>& test,
                            const std::string& text, const std::string& topic,
                            std::string_view option) {
  std::string name = text;
  std::string relation = ">";
  double level = 0.5;
  const std::size_t at = text.find_first_of("<>=!", text.rfind(']') + 1);
  if (at != std::string::npos && !names_arrays(spec.scope, text)) {
    const std::size_t number = std::min(text.find_first_not_of("<>=!", at), text.size());
    name = split_list(text.substr(0, at))[0];
    relation = text.substr(at, number - at);
    level = parse_numbers(text.substr(number), option, 1, "test")[0];
  }
  test = {parse_relation(relation), level};
  spec.facts.push_back({topic, fmt::format("where {} {} {:g}", name, relation, level),
                        spec.read.source(std::string(option))});
  return describe_scalar(spec, name, option);
}

void require_one_geometry(const FieldSpec& spec, const ReadOptions& options) {
  const std::array given{options.mesh, options.points, options.coords, options.spacing};
  if (std::ranges::count(given, "") < 3 || (!options.origin.empty() && options.spacing.empty())) {
    refuse(
        "one option already places the points. Give only one of --spacing (with any --origin), "
        "--coords, --points and --mesh");
  }
  const bool has_points = !(options.points + options.coords).empty();
  if (!(options.cells + options.shape).empty() &&
      (!has_points || (!options.cells.empty() && !options.shape.empty()))) {
    refuse(
        "--cells and --shape each say how points are joined. Give one of them, with --points or "
        "--coords");
  }
  if (spec.field.space == "p" && !has_points && options.mesh.empty()) {
    refuse(
        "axis p runs over points, and nothing says where they are. Pass --mesh FILE, --points NAME "
        "or --coords x,y");
  }
  if (spec.field.space != "p" && !(options.mesh + options.cells + options.shape).empty()) {
    refuse("--mesh, --cells and --shape are for a list of values. Mark its axis as p in --axes");
  }
}

/// Reads the axis p as the axes of the grid that its points form.
void unflatten(FieldSpec& spec, const std::vector<GridLine>& lines) {
  std::string space;
  Shape shape{1, 1, 1};
  for (const auto& [direction, coordinates] : lines) {
    shape.at(space.size()) = std::ssize(coordinates.values);
    space += static_cast<char>('x' + direction);
  }
  if (spec.field.space == "p") {
    spec.field.unflattened = shape;
    spec.field.space = space;
  } else if (spec.field.space != space) {
    refuse(
        "--axes has the spatial axes in the order {}, but the coordinates run in the order {}. "
        "Correct one of them",
        spec.field.space, space);
  }
}

}  // namespace

void FieldSpec::note_coordinates(const SmallArray& array) {
  coordinate_arrays.push_back({{}, array.shape, array.type, array.file, array.path});
}

void describe_geometry(FieldSpec& spec, const ReadOptions& options,
                       const std::shared_ptr<MeshCache>& cache) {
  require_one_geometry(spec, options);
  const Ends ends = options.ends.empty() ? Ends::smooth : parse_ends(options.ends);
  if (!options.surface.empty()) spec.geometry.walls.surface = parse_surface(options.surface);
  bool is_grid = options.mesh.empty();
  std::vector<GridLine> lines;
  if (const std::optional<PointSet> set = read_points(spec, options)) {
    for (const SmallArray& array : set->sources) spec.note_coordinates(array);
    const bool has_a_value_each = std::ssize(set->points) == count(spec.field.shape(0));
    if (has_a_value_each && (options.cells + options.tags).empty()) lines = find_grid_lines(*set);
    is_grid = !lines.empty();
  }
  if (!is_grid) {
    describe_mesh(spec, options, cache);
    return;
  }
  if (!options.tags.empty())
    refuse(
        "--tags names the sides of a mesh, and this is a grid. Name its sides x-, x+, ... in --bc");
  if (!lines.empty()) unflatten(spec, lines);
  settle_components(spec, options, static_cast<int>(spec.field.space.size()));
  if (spec.is_vector) align_components(spec.field);
  describe_grid(spec, options, lines);
  for (Axis& axis : spec.geometry.grid.axes) axis.ends.fill(ends);
  if (!options.mask.empty())
    spec.mask = describe_region(spec, spec.geometry.mask, options.mask, "Mask", "--mask");
  if (!options.solid.empty())
    spec.solid = describe_region(spec, spec.geometry.solid, options.solid, "Solid", "--solid");
}

}  // namespace divfree
