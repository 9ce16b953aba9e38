#include "divfree/io/layouts/staggering.hpp"

#include <algorithm>
#include <numeric>

#include "divfree/geometry/staggering.hpp"
#include "divfree/io/hdf5/whole_read.hpp"
#include "divfree/io/layouts/dimensions.hpp"
#include "divfree/io/layouts/scales.hpp"
#include "divfree/io/layouts/sgrid.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree::layouts {
namespace {

/// One axis of a vector: the dimension of the component along it, and that of the others.
struct StaggeredAxis {
  char letter = 0;
  Dimension faces, cells;
  Staggering staggering = Staggering::unclear;
  /// Whether the coordinates themselves show the staggering.
  bool is_measured = false;
};

/// The dimensions of xgcm may only number the points, beside a variable with their positions.
void prefer_positions(const Source& source, Dimension& dimension) {
  if (!dimension.scale || dimension.coordinates.has("units")) return;
  for (const Node& other : source.arrays_in(dimension.scale.parent())) {
    if (other.rank() == 1 && other.has("units") && letter_of(other) == dimension.letter &&
        other.scales(0) == std::vector{dimension.scale})
      dimension.coordinates = other;
  }
}

/// Dimensions of one name may differ, if the components are in files of their own.
bool is_same(const Dimension& a, const Dimension& b) {
  return a.scale == b.scale && a.coordinates.line() == b.coordinates.line();
}

std::vector<double> line_or_indices(const Dimension& dimension) {
  if (dimension.coordinates) return dimension.coordinates.line();
  h5::require_room({{0}, {dimension.scale.size()}}, sizeof(double), dimension.scale.path());
  std::vector<double> indices(dimension.scale.size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// Negative if the file says that each face is stored before its cell, and positive if after.
double stated_shift(const Source& source, const StaggeredAxis& axis) {
  for (const Node& node : {axis.faces.scale, axis.faces.coordinates}) {
    if (node.has("c_grid_axis_shift")) return node.number("c_grid_axis_shift", 0);
  }
  // SGRID's padding names the end that has a cell beyond the last face.
  const std::string padding = sgrid_padding(source, axis.cells.scale);
  return padding == "low" ? 1 : padding == "high" ? -1 : 0;
}

bool descends(const std::vector<double>& line) { return line.size() > 1 && line[0] > line.back(); }

/// Whether the component points towards the first stored point, by the coordinates that will be
/// used: the user's with any factor, or else the file's.
bool runs_backwards(const Source& source, const Node& coordinate, std::size_t place) {
  const std::vector<std::string>& names = *source.asked.coords;
  const Node named = place < names.size() ? source.find(names[place]) : Node();
  if (named.rank() != 1)
    return descends(coordinate.line()) != (orientation(source, coordinate) < 0);
  const bool is_negated = listed(names).find('*') == std::string::npos
                              ? orientation(source, named) < 0
                              : names[place].find("*-") != std::string::npos;
  return descends(named.line()) != is_negated;
}

/// `place` is that of the axis among the grid's, in x, y, z order.
void compare_dimensions(const Source& source, StaggeredAxis& axis, std::size_t place) {
  using enum Staggering;
  Staggering& found = axis.staggering;
  const bool has_coordinates = axis.faces.coordinates && axis.cells.coordinates;
  if (is_same(axis.faces, axis.cells)) {
    found = none;
    return;
  }
  prefer_positions(source, axis.faces);
  prefer_positions(source, axis.cells);
  const std::vector<double> centres = line_or_indices(axis.cells);
  const std::vector<double> faces =
      has_coordinates || centres.size() != static_cast<std::size_t>(axis.faces.scale.size())
          ? line_or_indices(axis.faces)
          : centres;
  found = staggering_of(centres, faces, stated_shift(source, axis));
  axis.is_measured = has_coordinates && found == staggering_of(centres, faces);
  if (found == none && !has_coordinates) found = unclear;
  const bool is_turned = descends(centres) != runs_backwards(source, axis.cells.coordinates, place);
  if (is_turned && (found == low || found == high)) found = found == low ? high : low;
}

std::vector<StaggeredAxis> compare_components(const Source& source, const std::string& letters) {
  const std::vector<Node>& parts = source.vector;
  const auto component = [&](std::size_t place) {
    return parts[parts.size() == 3 ? letters[place] - 'x' : place];
  };
  std::vector<StaggeredAxis> axes;
  for (std::size_t a = 0; a < letters.size(); ++a) {
    const auto dimension_of = [&](std::size_t c) {
      return along(source, component(c % letters.size()), letters[a]);
    };
    StaggeredAxis axis{letters[a], dimension_of(a), dimension_of(a + 1)};
    compare_dimensions(source, axis, a);
    if (letters.size() == 3) {
      // Both of the other components must lie on the same cells.
      const Dimension third = dimension_of(a + 2);
      const Dimension second = dimension_of(a + 1);
      if (!is_same(second, third) &&
          staggering_of(line_or_indices(second), line_or_indices(third)) != Staggering::none)
        axis.staggering = Staggering::unclear;
    }
    axes.push_back(std::move(axis));
  }
  return axes;
}

/// A component from another file that is flipped or far off must not be mistaken for a staggered
/// one.
void require_same_domain(const Source& source, const std::string& letters) {
  const Node& first = source.vector[0];
  for (const Node& component : source.vector) {
    if (component.file() == first.file()) continue;
    for (const char letter : letters) {
      const Node own = along(source, component, letter).scale;
      const Node known = along(source, first, letter).scale;
      if (own && known) require_same_points(own, known, staggered_steps);
    }
  }
}

void require_faces(const Source& source, const StaggeredAxis& axis) {
  if (axis.staggering != Staggering::none && axis.staggering != Staggering::unclear) return;
  refuse(
      "the components {0} lie on different points, and along {1} not plainly on the faces and "
      "centres of the same cells. If they do, pass --location faces, and --faces {1}=low or "
      "{1}=high. If not, interpolate them to the same points",
      source.names_of(source.vector), axis.letter);
}

/// A vector's last component. Among other quantities, w may have any place.
const Node& vertical_part(const Source& source) {
  const auto w = std::ranges::find_if(source.vector, [](const Node& part) {
    return is_component_label(part.variable().name, 'z');
  });
  return source.asked.kind == FieldKind::any && w != source.vector.end() ? *w
                                                                         : source.vector.back();
}

/// The coordinate, and those that may say which way it points: the centres and the faces of the
/// vertical axis count the same way.
std::vector<Node> counted_alike(const Source& source, const Node& coordinate) {
  if (coordinate.has("positive") || coordinate.rank() != 1 || letter_of(coordinate) != 'z')
    return {coordinate};
  std::vector<Node> levels;
  for (const Node& part : source.vector) {
    const Node line = along(source, part, 'z').coordinates;
    if (line && descends(line.line()) == descends(coordinate.line())) levels.push_back(line);
  }
  return std::ranges::count(levels, coordinate) > 0 ? levels : std::vector{coordinate};
}

}  // namespace

void find_faces(const Source& source, const std::string& letters, std::vector<Node>& coordinates,
                ReadOptions& said) {
  using enum Staggering;
  if (source.vector.size() < std::max<std::size_t>(letters.size(), 2)) return;
  const std::vector<StaggeredAxis> axes = compare_components(source, letters);
  if (std::ranges::count(axes, none, &StaggeredAxis::staggering) == std::ssize(axes)) return;
  require_same_domain(source, letters);
  StoredFaces stored;
  std::vector<Node> face_coordinates;
  for (const StaggeredAxis& axis : axes) {
    if (!source.asked.geometry.location) require_faces(source, axis);
    const bool is_lone = axis.staggering == low || axis.staggering == high;
    if (is_lone) stored[{axis.letter}] = axis.staggering == low ? Faces::low : Faces::high;
    const bool has_edges = axis.staggering == both || axis.staggering == inner;
    Node& coordinate = coordinates[letters.find(axis.letter)];
    coordinate =
        has_edges && axis.faces.coordinates ? axis.faces.coordinates : axis.cells.coordinates;
    if (is_lone && !axis.is_measured && coordinate && !coordinate.has("units") &&
        !source.asked.has_geometry()) {
      refuse(
          "{} only numbers the cells, so the spacing of the grid is unknown. Pass --spacing or "
          "--coords",
          coordinate.path());
    }
    face_coordinates.push_back(is_lone && axis.is_measured ? axis.faces.coordinates : coordinate);
  }
  said.geometry.location = Location::faces;
  said.geometry.faces = stored;
  const std::vector<std::string> names = source.each_name_of(face_coordinates);
  if (names != source.each_name_of(coordinates) &&
      std::ranges::count(face_coordinates, Node()) == 0)
    said.face_coords = names;
}

double orientation(const Source& source, const Node& coordinate) {
  // The vector that is made from a potential points up.
  const Quantity quantity = source.asked.quantity;
  const bool is_potential = quantity == Quantity::stream_function ||
                            quantity == Quantity::potential || quantity == Quantity::vorticity;
  if (!coordinate || (!source.has_vector() && !is_potential)) return 1;
  const Variable vertical = (is_potential ? source.field.back() : vertical_part(source)).variable();
  double sign = 1;
  for (const Node& line : counted_alike(source, coordinate))
    sign = std::min(sign, divfree::orientation(line.variable(), line.line(), vertical));
  return sign;
}

}  // namespace divfree::layouts
