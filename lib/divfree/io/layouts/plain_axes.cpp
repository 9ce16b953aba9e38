#include "divfree/io/layouts/plain_axes.hpp"

#include "divfree/base/option_text.hpp"
#include "divfree/io/layouts/axis_guess.hpp"
#include "divfree/io/layouts/axisymmetric.hpp"
#include "divfree/io/layouts/usual_names.hpp"

namespace divfree::layouts {
namespace {

ShapeClues first_clues(const Source& source, const Line& time) {
  const ReadOptions& asked = source.asked;
  ShapeClues clues{.shape = source.field[0].shape(), .times = time.extent};
  for (const Node& part : source.field) {  // On faces, a component may be one value longer.
    for (int a = 0; a < part.rank() && part.rank() == std::ssize(clues.shape); ++a)
      clues.shape[a] = std::min(clues.shape[a], part.shape()[a]);
  }
  clues.has_channels =
      source.field.size() == 1 && (asked.kind == FieldKind::vector || asked.field.ends_with(']'));
  clues.frames_matter = asked.quantity == Quantity::density || asked.quantity == Quantity::any;
  if (asked.time) clues.times = inspect_line(source.find(*asked.time)).extent;
  clues.further = asked.dt || asked.time || asked.frames_selected ? 't'
                  : asked.quantity == Quantity::density           ? '\0'
                                                                  : 'n';
  return clues;
}

/// Adds what the coordinates say of the spatial axes. Returns false if they do not belong to this
/// field.
bool add_coordinates(const Source& source, std::vector<Line> lines, ShapeClues& clues) {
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
    clues.letters += letter_beside(source, line.node);
    clues.extents.push_back(line.extent);
  }
  if (is_curved) clues.extents = lines[0].node.shape();
  return clues.extents.size() == lines.size();
}

/// Guesses the axes of a field that has no coordinates, taking as many spatial axes as it has
/// components.
std::optional<AxisGuess> guess_without_coordinates(const Source& source, ShapeClues clues) {
  const ReadOptions& asked = source.asked;
  if (asked.mesh || asked.points || asked.coords) return std::nullopt;
  const std::size_t steps = asked.geometry.spacing->size();
  for (const std::size_t dimension : {3, 2}) {
    const bool fits = steps > 1                  ? steps == dimension
                      : source.field.size() == 1 ? clues.has_channels
                                                 : source.field.size() >= dimension;
    if (!fits) continue;
    clues.dimension = static_cast<Index>(dimension);
    clues.letters = component_letters(source.field).substr(0, dimension);
    clues.extents.assign(dimension, 0);
    if (std::optional<AxisGuess> guess = guess_axes(clues)) return guess;
  }
  return std::nullopt;
}

/// Whether a short axis beside space, which was taken for samples or times, may hold channels.
bool may_hide_channels(const std::string& axes, const ShapeClues& clues) {
  const std::size_t first = axes.find_first_of("xyzp");
  for (const std::size_t a : {first - 1, axes.find_last_of("xyzp") + 1}) {
    if (a >= axes.size() || clues.shape[a] == 1) continue;
    const bool is_timed = axes[a] == 't' && clues.shape[a] == clues.times;
    if (clues.shape[a] <= (!is_timed ? most_channels : axes.find('n') == std::string::npos ? 0 : 3))
      return true;
  }
  return false;
}

/// Whether the order of x and y cannot matter, as for a total over axes that are all alike.
bool is_order_moot(const Source& source, const std::vector<Line>& lines, const ShapeClues& clues) {
  const ReadOptions& asked = source.asked;
  const auto is_like_first = [&](const Line& line) {
    return line.node.line() == lines[0].node.line();
  };
  return asked.quantity == Quantity::density && !source.has_vector() && !lines.empty() &&
         asked.geometry.spacing->size() < 2 &&
         asked.geometry.bc->size() == asked.geometry.bc->count("") &&
         std::ranges::all_of(lines, is_like_first) &&
         std::ranges::count(clues.shape, lines[0].extent) == clues.dimension;
}

}  // namespace

Line inspect_line(const Node& node) {
  const std::vector<Index> shape = node.shape();
  if (std::ranges::count(shape, node.size()) > 0) return {node, node.size()};
  Line line{node};
  int varying = 0;
  for (std::size_t a = 0; a < shape.size(); ++a) {
    const std::vector<double> values = node.line(a);
    if (values.empty() || std::ranges::count(values, values[0]) == shape[a]) continue;
    ++varying;
    line = {node, shape[a], a};
  }
  return varying == 1 ? line : Line{node};
}

void settle_axes(const Source& source, const std::vector<Line>& lines, const Line& time,
                 bool is_reversed, ReadOptions& said) {
  const ReadOptions& asked = source.asked;
  ShapeClues clues = first_clues(source, time);
  const bool has_coordinates = add_coordinates(source, lines, clues);
  if (said.dt) clues.further = 't';
  clues.frames_may_trail = is_reversed;
  if (is_reversed) {
    std::ranges::reverse(clues.shape);
    if (clues.is_ordered) {
      std::ranges::reverse(clues.letters);
      std::ranges::reverse(clues.extents);
    }
  }
  const std::string name = source.field[0].name();
  if (source.field.size() == 1) {
    clues.has_channels =
        clues.has_channels || (asked.kind == FieldKind::potential && clues.dimension == 3) ||
        (asked.kind == FieldKind::any && is_one_of(name, {"velocity", "vel", "uv", "uvw"}));
  }
  std::optional<AxisGuess> guess =
      has_coordinates ? guess_axes(clues) : guess_without_coordinates(source, clues);
  const bool may_have_channels =
      source.field.size() == 1 && !clues.has_channels && !is_scalar_name(name);
  if (!guess || (may_have_channels && may_hide_channels(guess->axes, clues))) return;
  const bool is_open = guess->is_one_of_several && !is_order_moot(source, lines, clues);
  if (is_open && (asked.kind != FieldKind::vector || clues.letters == "p")) return;
  if (is_reversed) std::ranges::reverse(guess->axes);
  said.axes = guess->axes;
  said.inferred.guess = is_open                    ? Inferred::Guess::order
                        : guess->is_one_of_several ? Inferred::Guess::moot
                                                   : Inferred::Guess::reading;
}

void settle_point_axes(const Source& source, Index points, const Line& time, ReadOptions& said) {
  ShapeClues clues = first_clues(source, time);
  clues.letters = "p";
  clues.dimension = 2;
  clues.extents = {points};
  const std::optional<AxisGuess> guess = guess_axes(clues);
  if (guess && !guess->is_one_of_several) said.axes = guess->axes;
}

}  // namespace divfree::layouts
