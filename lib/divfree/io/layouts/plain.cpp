#include "divfree/io/layouts/plain.hpp"

#include "divfree/io/layouts/axis_guess.hpp"
#include "divfree/io/layouts/units.hpp"
#include "divfree/io/layouts/usual_names.hpp"
#include "divfree/io/option_text.hpp"
#include "divfree/io/text.hpp"

namespace divfree::layouts {
namespace {

using Kind = ReadOptions::Kind;

/// A coordinate: a list of values, or an array of them as meshgrid makes.
struct Line {
  Node node;
  Index extent = 0;                    ///< 0 if it varies along several axes.
  std::optional<std::size_t> place{};  ///< In a meshgrid, the axis that it varies along.
};

Line inspect_line(const Node& node) {
  const std::vector<Index> shape = node.shape();
  if (std::ranges::count(shape, node.size()) > 0) return {node, node.size()};
  Line line{node};
  int varying = 0;
  for (std::size_t a = 0; a < shape.size(); ++a) {
    const std::vector<double> values = node.line(a);
    if (std::ranges::count(values, values[0]) == shape[a]) continue;
    ++varying;
    line = {node, shape[a], a};
  }
  return varying == 1 ? line : Line{node};
}

/// The datasets that may describe the field: beside it, in a group for the grid, or at the root.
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
  for (const char* name : {"x", "y", "z", "t", "time", "X", "Y", "Z", "dx", "dy", "dz", "dt"}) {
    if (const Node node = source.root / name; node.has_numbers() && !(home == source.root))
      nodes.push_back(node);
  }
  std::erase_if(nodes, [&](const Node& node) {
    return std::ranges::count(source.field, node) + std::ranges::count(source.vector, node) > 0 ||
           node.text("NAME").starts_with("This is a netCDF");
  });
  return nodes;
}

/// The coordinate with the shortest name, then the fewest axes. Attributes and outputs are often
/// called x and y too, and are told by having the field's own axes and more than space.
Line find_line(const std::vector<Node>& nodes, char letter) {
  Node best;
  const auto key = [](const Node& node) { return std::pair(node.name().size(), node.rank()); };
  for (const Node& node : nodes) {
    if (axis_letter(node.name()) == letter && node.size() > 1 && (!best || key(node) < key(best)))
      best = node;
  }
  return best ? inspect_line(best) : Line();
}

/// Numbers under one of the names, in a dataset or an attribute, that are the same for all samples.
std::vector<double> find_numbers(const Source& source, const std::vector<Node>& nodes,
                                 std::initializer_list<std::string_view> names) {
  if (const Node node = find_named(nodes, names); node && node.size() <= 3) return node.line();
  for (const Node& holder : {source.field[0], source.field[0].parent(), source.root}) {
    for (const std::string_view name : names) {
      if (auto values = holder.numbers(std::string(name)); !values.empty()) return values;
    }
  }
  return {};
}

std::string find_spacing(const Source& source, const std::vector<Node>& nodes,
                         std::string letters) {
  std::ranges::sort(letters);
  std::vector<double> steps = find_numbers(source, nodes, {"spacing", "dx"});
  if (steps.size() == 1) {
    const std::size_t place = steps.size();
    for (const char letter : letters.substr(place))
      std::ranges::copy(find_numbers(source, nodes, {std::string{'d', letter}}),
                        std::back_inserter(steps));
  }
  return steps.size() == 1 || steps.size() == letters.size() ? listed(steps) : "";
}

ShapeClues first_clues(const Source& source, const Line& time) {
  const ReadOptions& asked = source.asked;
  ShapeClues clues{.shape = source.field[0].shape(), .times = time.extent};
  for (const Node& part : source.field) {  // On faces, a component has one more than the cells.
    for (int a = 0; a < part.rank() && part.rank() == std::ssize(clues.shape); ++a)
      clues.shape[a] = std::min(clues.shape[a], part.shape()[a]);
  }
  clues.has_channels =
      source.field.size() == 1 && (asked.kind == Kind::vector || asked.field.ends_with(']'));
  if (!asked.time.empty()) clues.times = inspect_line(source.find(asked.time)).extent;
  clues.further = !(asked.dt + asked.time).empty() || asked.frames_selected ? 't'
                  : asked.quantity == Quantity::density                     ? '\0'
                                                                            : 'n';
  return clues;
}

/// Adds what the coordinates say of space. Returns false if they are none of this field's.
bool add_coordinates(std::vector<Line> lines, ShapeClues& clues) {
  if (lines.empty()) return false;
  clues.dimension = std::ssize(lines);
  const auto is_list = [&](const Line& line) {
    return line.extent == lines[0].extent && !line.place;
  };
  if (lines.size() > 1 && std::ranges::all_of(lines, is_list) &&
      std::ranges::count(clues.shape, lines[0].extent) == 1) {
    clues.letters = "p";
    clues.extents = {lines[0].extent};
    return true;
  }
  const bool is_curved = std::ranges::count(lines, 0, &Line::extent) > 0;
  clues.is_ordered = is_curved || std::ranges::all_of(lines, [&](const Line& line) {
                       return line.place && line.node.shape() == lines[0].node.shape();
                     });
  if (clues.is_ordered && !is_curved) std::ranges::sort(lines, {}, &Line::place);
  for (const Line& line : lines) {
    clues.letters += axis_letter(line.node.name());
    clues.extents.push_back(line.extent);
  }
  if (is_curved) clues.extents = lines[0].node.shape();
  return clues.extents.size() == lines.size();
}

/// The reading of a field that has no coordinates: as many spatial axes as components.
std::optional<AxisGuess> guess_without_coordinates(const Source& source, ShapeClues clues) {
  const ReadOptions& asked = source.asked;
  if (!(asked.mesh + asked.points + asked.coords).empty()) return std::nullopt;
  const std::size_t steps = asked.spacing.empty() ? 1 : split_list(asked.spacing).size();
  for (const std::size_t dimension : {3, 2}) {
    const bool fits = steps > 1                  ? steps == dimension
                      : source.field.size() == 1 ? clues.has_channels
                                                 : source.field.size() >= dimension;
    if (!fits) continue;
    clues.dimension = static_cast<Index>(dimension);
    clues.letters = std::string("xyz").substr(0, dimension);
    clues.extents.assign(dimension, 0);
    if (std::optional<AxisGuess> guess = guess_axes(clues)) return guess;
  }
  return std::nullopt;
}

/// Whether a short axis beside space, which was taken for samples or times, may hold channels.
bool may_hide_channels(const std::string& axes, const ShapeClues& clues) {
  const std::size_t first = axes.find_first_of("xyzp");
  for (const std::size_t a : {first - 1, axes.find_last_of("xyzp") + 1}) {
    const bool is_timed = a < axes.size() && axes[a] == 't' && clues.shape[a] == clues.times;
    if (a < axes.size() && !is_timed && clues.shape[a] > 1 && clues.shape[a] <= 4) return true;
  }
  return false;
}

void settle_axes(const Source& source, const std::vector<Line>& lines, const Line& time,
                 bool is_reversed, ReadOptions& said) {
  const ReadOptions& asked = source.asked;
  ShapeClues clues = first_clues(source, time);
  const bool has_coordinates = add_coordinates(lines, clues);
  if (is_reversed) {
    std::ranges::reverse(clues.shape);
    if (clues.is_ordered) {
      std::ranges::reverse(clues.letters);
      std::ranges::reverse(clues.extents);
    }
  }
  std::optional<AxisGuess> guess =
      has_coordinates ? guess_axes(clues) : guess_without_coordinates(source, clues);
  const bool is_scalar = source.field.size() == 1 && !clues.has_channels;
  if (is_scalar && asked.kind != Kind::scalar && has_coordinates &&
      (!guess || may_hide_channels(guess->axes, clues))) {
    // A field of any kind is a vector if it is named like one.
    clues.has_channels = asked.kind == Kind::potential
                             ? clues.dimension == 3
                             : is_one_of(source.field[0].name(), {"velocity", "vel", "uv", "uvw"});
    if (clues.has_channels) guess = guess_axes(clues);
  }
  if (!guess ||
      (source.field.size() == 1 && !clues.has_channels && may_hide_channels(guess->axes, clues)))
    return;
  // Only a vector's divergence can tell orders apart, and only a total over equal axes ignores
  // them.
  const auto is_like_first = [&](const Line& line) {
    return line.node.line() == lines[0].node.line();
  };
  const bool is_moot = asked.quantity == Quantity::density && !source.has_vector() &&
                       (asked.bc + asked.spacing).find(',') == std::string::npos &&
                       asked.bc.find('=') == std::string::npos &&
                       std::ranges::all_of(lines, is_like_first) &&
                       (clues.times == 0 || std::ranges::count(clues.extents, clues.times) == 0) &&
                       std::ranges::count(clues.shape, clues.shape.back()) <= clues.dimension;
  if (guess->is_one_of_several && !is_moot && (asked.kind != Kind::vector || clues.letters == "p"))
    return;
  if (is_reversed) std::ranges::reverse(guess->axes);
  said.axes = listed(guess->axes);
  said.inferred.guess =
      guess->is_one_of_several && !is_moot ? Inferred::Guess::order : Inferred::Guess::reading;
}

/// A list of positions, and perhaps of cells.
void find_points(const Source& source, const std::vector<Node>& nodes, ReadOptions& said) {
  const Node points = find_named(nodes, {"points", "coords", "coordinates", "pos", "meshpos",
                                         "nodes", "vertices", "xy", "xyz"});
  if (points.rank() != 2 || points.shape()[1] > 3) return;
  const Node cells =
      find_named(nodes, {"cells", "elements", "triangles", "connectivity", "topology"});
  said.points = source.name_of(points);
  said.cells = source.name_of(cells);
  ShapeClues clues = first_clues(source, find_line(nodes, 't'));
  clues.letters = "p";
  clues.dimension = 2;
  clues.extents = {points.shape()[0]};
  const std::optional<AxisGuess> guess = guess_axes(clues);
  if (guess && !guess->is_one_of_several) said.axes = listed(guess->axes);
}

/// A mask counts only if the data bears it out; what other such datasets mean, the user must say.
void find_mask(const Source& source, const std::vector<Node>& nodes, ReadOptions& said) {
  const ReadOptions& asked = source.asked;
  if (!asked.is_inferred("--field") || !(asked.mask + asked.solid).empty()) return;
  const Node solid = find_named(nodes, {"solid", "obstacle", "sdf"});
  const Node mask = find_named(nodes, {"mask"});
  if (mask.size() > 8 && asked.kind == Kind::vector && said.points.empty() &&
      said.axes.find('p') == std::string::npos) {
    said.mask = source.name_of(mask);
  } else if (const Node& other = solid ? solid : mask; other.size() > 8) {
    refuse(
        "the file has {0}, and does not say what it marks. Pass --solid {0} for an obstacle, "
        "--mask {0} for "
        "where values count, or {1} {2} to ignore it",
        shell_word(source.name_of(other)), asked.field_option, shell_word(asked.field));
  }
}

}  // namespace

std::string find_plain_field(const Source& source) {
  return source.names_of(find_quantity(source.arrays_in(source.group), source.asked.quantity));
}

std::string find_lone_time(const Source& source) {
  const Node home = source.field[0].parent();
  const auto step_name = [&](const Node& node) {
    return source.scope.for_every_step(source.name_of(node));
  };
  for (const char* name : {"t", "time", "Time"}) {
    if (const Node node = home / name; node.has_numbers() && node.size() == 1)
      return step_name(node);
    for (const Node& holder : {source.field[0], home}) {
      if (holder.numbers(name).size() == 1)
        return (holder == source.group ? "" : step_name(holder)) + '@' + name;
    }
  }
  return {};
}

void describe_plain(const Source& source, ReadOptions& said, const std::string& axes,
                    bool is_reversed) {
  const ReadOptions& asked = source.asked;
  const std::vector<Node> nodes = surroundings(source);
  said.axes = asked.axes.empty() ? axes : lower_case(asked.axes);
  const Line time = find_line(nodes, 't');
  std::vector<Line> lines;
  for (const char letter : {'x', 'y', 'z'}) {
    const bool is_wanted =
        said.axes.empty() || said.axes.find_first_of(std::string{letter, 'p'}) != std::string::npos;
    if (const Line line = find_line(nodes, letter); line.node && is_wanted) lines.push_back(line);
  }
  const std::vector<Index> shape = source.field[0].shape();
  const auto is_foreign = [&](const Line& line) {
    return line.extent == 0 && line.node.rank() != std::ssize(lines);
  };
  if (std::ranges::any_of(lines, is_foreign)) lines.clear();
  for (const Node& node : nodes) {
    if (lines.size() < 2 && node.size() > 1 && is_angle(node.name()) &&
        (node.rank() > 1 ? node.name()[0] != 't' : std::ranges::count(shape, node.size()) > 0))
      require_straight(source, node);
  }
  if (lines.empty() && !asked.has_geometry()) find_points(source, nodes, said);
  if (said.axes.empty()) settle_axes(source, lines, time, is_reversed, said);

  std::string letters = said.axes;
  std::erase_if(letters, [](char letter) { return letter < 'x'; });
  const bool on_points = said.axes.find('p') != std::string::npos;
  std::vector<Node> coordinates;
  for (const Line& line : lines) {
    if (on_points || letters.find(axis_letter(line.node.name())) != std::string::npos)
      coordinates.push_back(line.node);
  }
  if (on_points && time.extent > 1 && !lines.empty() && time.extent == lines[0].extent &&
      !asked.has_geometry() && said.axes.find('t') == std::string::npos &&
      time.node.line() != std::vector(time.extent, time.node.line()[0])) {
    refuse(
        "{} gives each point a time of its own, so the points are scattered in space and time. "
        "Give the times "
        "an axis of their own",
        time.node.path());
  }
  if (on_points ? coordinates.size() > 1 : coordinates.size() == letters.size())
    said.coords = source.names_of(coordinates);
  if (said.coords.empty() && !letters.empty()) said.spacing = find_spacing(source, nodes, letters);
  const auto is_edges = [&](const Line& line) {
    return line.extent > 0 && std::ranges::count(shape, line.extent) == 0;
  };
  if (!said.coords.empty() && !on_points && !asked.has_geometry() &&
      std::ranges::all_of(lines, is_edges))
    said.location = "centres";

  said.time =
      said.axes.find('t') == std::string::npos ? find_lone_time(source) : source.name_of(time.node);
  if (const std::vector<double> step = find_numbers(source, nodes, {"dt"});
      said.time.empty() && step.size() == 1 && step[0] > 0 &&
      said.axes.find('t') != std::string::npos)
    said.dt = listed(step);
  find_mask(source, nodes, said);
}

}  // namespace divfree::layouts
