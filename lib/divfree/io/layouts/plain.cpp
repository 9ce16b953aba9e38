#include "divfree/io/layouts/plain.hpp"

#include <tuple>

#include "divfree/base/option_text.hpp"
#include "divfree/io/layouts/axisymmetric.hpp"
#include "divfree/io/layouts/globe.hpp"
#include "divfree/io/layouts/plain_axes.hpp"
#include "divfree/io/layouts/units.hpp"
#include "divfree/io/layouts/usual_names.hpp"
#include "divfree/io/text.hpp"

namespace divfree::layouts {
namespace {

/// Finds the coordinate along a direction. Of several, it takes the one with the shortest name, and
/// then the fewest axes. T comes last, since beside another time it is a temperature, and so
/// does an angle.
Line find_line(const Source& source, const std::vector<Node>& nodes, char letter) {
  Node best;
  const auto key = [](const Node& node) {
    return std::tuple(node.name() == "T" || is_angle(node.name()), node.name().size(), node.rank());
  };
  for (const Node& node : nodes) {
    if (letter_beside(source, node) == letter && !is_counter(node.name()) && node.size() > 1 &&
        (!best || key(node) < key(best)))
      best = node;
  }
  return best ? inspect_line(best) : Line();
}

/// Numbers under one of the names, in a dataset or an attribute, that are the same for all samples.
std::vector<double> find_numbers(const Source& source, const std::vector<Node>& nodes,
                                 std::initializer_list<std::string_view> names) {
  if (const Node node = find_named(nodes, names); node && node.size() <= 3) return node.line();
  for (const Node& holder : {source.field[0], source.field[0].parent(), source.root}) {
    for (const std::string& name : holder.attribute_names()) {
      if (is_one_of(name, names)) return holder.numbers(name);
    }
  }
  return {};
}

std::vector<double> find_spacing(const Source& source, const std::vector<Node>& nodes,
                                 std::string letters) {
  std::ranges::sort(letters);
  std::vector<double> steps = find_numbers(source, nodes, {"spacing", "dx"});
  if (steps.size() == 1) {
    for (const char letter : letters.substr(1))
      std::ranges::copy(find_numbers(source, nodes, {std::string{'d', letter}}),
                        std::back_inserter(steps));
  }
  return steps.size() == 1 || steps.size() == letters.size() ? steps : std::vector<double>();
}

/// Looks for a list of positions, and for a table of cells beside it.
void find_points(const Source& source, const std::vector<Node>& nodes, ReadOptions& said) {
  const Node points = find_named(nodes, {"points", "coords", "coordinates", "pos", "meshpos",
                                         "nodes", "vertices", "xy", "xyz"});
  if (points.rank() != 2 || points.shape()[1] > 3) return;
  const Node cells =
      find_named(nodes, {"cells", "elements", "triangles", "connectivity", "topology"});
  said.points = source.name_of(points);
  said.cells = source.name_of(cells);
  if (!said.axes) settle_point_axes(source, points.shape()[0], find_line(source, nodes, 't'), said);
}

}  // namespace

std::vector<Node> surroundings(const Source& source) {
  const Node home = source.field[0].parent();
  std::vector<Node> nodes = source.arrays_in(home);
  const auto has_coordinate = [&] {
    return std::ranges::any_of(nodes,
                               [](const Node& node) { return axis_letter(node.name()) >= 'x'; });
  };
  for (const Node& group : {home, source.root}) {
    for (const char* name : {"grid", "coords", "coordinates", "mesh"}) {
      if (!has_coordinate())
        std::ranges::copy(source.arrays_in(group / name), std::back_inserter(nodes));
    }
  }
  // The root may hold thousands of groups, so it is not listed.
  for (const char* name :
       {"x", "y", "z", "r", "t", "time", "X", "Y", "Z", "dx", "dy", "dz", "dt"}) {
    if (const Node node = source.root / name; node.has_numbers() && !(home == source.root))
      nodes.push_back(node);
  }
  std::erase_if(nodes, [&](const Node& node) {
    return std::ranges::count(source.field, node) + std::ranges::count(source.vector, node) > 0 ||
           node.text("NAME").starts_with("This is a netCDF");
  });
  return nodes;
}

std::string find_lone_time(const Source& source) {
  const Node home = source.field[0].parent();
  const auto step_name = [&](const Node& node) {
    return source.scope.for_every_step(source.name_of(node));
  };
  // Beside a forecast's valid_time, the time is that of its start.
  for (const char* name : {"valid_time", "t", "time", "Time"}) {
    if (const Node node = home / name; node.has_numbers() && node.size() == 1)
      return step_name(node);
    for (const Node& holder : {source.field[0], home}) {
      if (holder.numbers(name).size() == 1)
        return (holder == source.group ? "" : step_name(holder)) + '@' + name;
    }
  }
  return {};
}

void find_mask(const Source& source, ReadOptions& said) {
  const ReadOptions& asked = source.asked;
  if (!asked.is_field_from_layout() || asked.mask || asked.solid) return;
  const std::vector<Node> nodes = surroundings(source);
  const Node solid = find_named(nodes, {"solid", "obstacle", "sdf"});
  const Node marker = solid ? solid : find_named(nodes, {"mask"});
  if (marker.size() <= 8) return;
  if (!solid && asked.kind == FieldKind::vector && said.axes->find('p') == std::string::npos) {
    said.mask = source.name_of(marker);
    return;
  }
  refuse(
      "the file has {0}, and does not say what it marks. Pass --solid {0} for an obstacle, --mask "
      "{0} "
      "for where values count, or {1} {2} to ignore it",
      shell_word(source.name_of(marker)), asked.field_option, shell_word(asked.field));
}

void describe_plain(const Source& source, ReadOptions& said, const std::string& axes,
                    bool is_reversed) {
  const ReadOptions& asked = source.asked;
  const std::vector<Node> nodes = surroundings(source);
  said.axes = asked.axes.value_or(axes);
  const Line time = find_line(source, nodes, 't');
  std::vector<Line> lines;
  for (const char letter : {'x', 'y', 'z'}) {
    if (letter == 'z' && is_on_sphere(asked)) continue;
    const bool is_wanted =
        !said.axes || said.axes->find_first_of(std::string{letter, 'p'}) != std::string::npos;
    if (const Line line = find_line(source, nodes, letter); line.node && is_wanted)
      lines.push_back(line);
  }
  const std::vector<Index> shape = source.field[0].shape();
  const auto is_foreign = [&](const Line& line) {
    return line.extent == 0 && line.node.rank() != std::ssize(lines);
  };
  if (std::ranges::any_of(lines, is_foreign)) lines.clear();
  for (const Node& node : nodes) {
    if (lines.size() < 2 && node.size() > 1 && is_foreign_axis(node.name()) &&
        (node.rank() > 1 ? is_angle(node.name()) && node.name()[0] != 't'
                         : std::ranges::count(shape, node.size()) > 0))
      require_straight(source, node);
  }
  for (const Line& line : lines) {
    if (is_angle(line.node.name())) require_straight(source, line.node);
  }
  if (lines.empty() && !asked.has_geometry()) find_points(source, nodes, said);
  const std::vector<double> step = find_numbers(source, nodes, {"dt"});
  if (!time.node && step.size() == 1 && step[0] > 0) said.dt = step[0];
  if (!said.axes) settle_axes(source, lines, time, is_reversed, said);

  std::string letters = *said.axes;
  std::erase_if(letters, [](char letter) { return letter < 'x'; });
  const bool on_points = said.axes->find('p') != std::string::npos;
  std::vector<Node> coordinates;
  for (const Line& line : lines) {
    if (on_points || letters.find(letter_beside(source, line.node)) != std::string::npos)
      coordinates.push_back(line.node);
  }
  if (on_points && time.extent > 1 && !lines.empty() && time.extent == lines[0].extent &&
      !asked.has_geometry() && said.axes->find('t') == std::string::npos &&
      time.node.line() != std::vector(time.extent, time.node.line()[0])) {
    refuse(
        "{} gives each point a time of its own, so the points are scattered in space and time. "
        "Give the times "
        "an axis of their own",
        time.node.path());
  }
  if (on_points ? coordinates.size() > 1 : coordinates.size() == letters.size())
    said.coords = source.each_name_of(coordinates);
  if (!said.coords && !letters.empty())
    said.geometry.spacing = find_spacing(source, nodes, letters);
  const auto is_edges = [&](const Line& line) {
    return line.extent > 0 && std::ranges::count(shape, line.extent) == 0;
  };
  if (said.coords && !on_points && !asked.has_geometry() && std::ranges::all_of(lines, is_edges))
    said.geometry.location = Location::centres;

  said.time = said.axes->find('t') == std::string::npos ? find_lone_time(source)
                                                        : source.name_of(time.node);
  if (said.axes->find('t') == std::string::npos) said.dt.reset();
  find_mask(source, said);
}

}  // namespace divfree::layouts
