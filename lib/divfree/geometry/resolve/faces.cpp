// Which faces a staggered grid stores, and where they are.

#include <algorithm>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

/// The n + 1 edges of n cells. Where a cell lacks a face, its centre is taken to be in its middle.
NumberArray all_edges(NumberArray faces, const Axis& cells, Staggering staggering) {
  std::vector<double>& x = faces.values;
  if (x.back() < x.front()) std::ranges::reverse(x);
  if (staggering == Staggering::low) x.push_back(2 * cells.points().back() - x.back());
  if (staggering == Staggering::high) x.insert(x.begin(), 2 * cells.points().front() - x.front());
  faces.shape = {std::ssize(x)};
  return faces;
}

/// Returns false if the coordinates are not those of the faces of these cells.
bool place_faces_along(ResolvedGeometry& geometry, int a, const NumberArray& centres,
                       NumberArray faces) {
  using enum Staggering;
  Axis& axis = geometry.grid.axes[a];
  if (!faces.is_line() && !reduce_to_line(faces)) return false;
  crop_coordinates(faces, geometry.halo.axes.at(a));
  NumberArray line = centres;
  if (!line.is_line() && !reduce_to_line(line)) return false;
  // If the axis was made from its edges, its centres are only known as their means.
  const bool has_edges = std::ssize(line.values) > axis.size();
  if (has_edges) return true;
  const Staggering staggering = staggering_of(line.values, faces.values);
  if (staggering != low && staggering != high && staggering != both) return false;
  if (staggering != both) {
    const Faces measured = staggering == low ? Faces::low : Faces::high;
    const std::string letter{axis.letter()};
    if (look_up(geometry.lone_faces, {letter, ""}).value_or(measured) != measured) return false;
    if (!geometry.lone_faces.contains("")) geometry.lone_faces[letter] = measured;
  }
  // Equal steps are found from stored values, since computed edges hide how those were rounded.
  bool is_descending = false;
  const Axis own = axis_from_coordinates(axis.letter(), axis.size(), true, faces, is_descending);
  if (axis.is_uniform() && own.is_uniform()) return true;
  axis = axis_from_coordinates(axis.letter(), axis.size(), true,
                               all_edges(std::move(faces), axis, staggering), is_descending);
  return true;
}

}  // namespace

void place_faces(Resolution& result, const GeometrySpec& spec,
                 const std::vector<NumberArray>& centres) {
  ResolvedGeometry& geometry = result.geometry;
  const bool is_staggered = geometry.grid.location == Location::faces;
  if (is_staggered) geometry.lone_faces = *spec.faces;
  // What a file says of its faces gives way to whatever the user says against it.
  const bool must_fit = spec.face_coords.is_given();
  if (!is_staggered || centres.empty() || spec.face_coords->size() != centres.size()) {
    if (!must_fit) return;
    refuse("{} is for values on faces, and needs an entry for each entry of {}. Check them",
           Option{"face-coords"}, Option{"coords"});
  }
  for (int a = 0; a < geometry.dimension; ++a) {
    const NumberArray& faces = (*spec.face_coords)[xyz_place(result.space, a)];
    if (place_faces_along(geometry, a, centres[a], faces) || !must_fit) continue;
    refuse(
        "{}: '{}' does not hold the stored faces of the cells whose centres are '{}'. Give "
        "coordinates that lie between those, and check any {}",
        Option{"face-coords"}, faces.name, centres[a].name, Option{"faces"});
  }
}

void choose_faces(Resolution& result, const GeometrySpec& spec, const std::string& lone_axes) {
  ResolvedGeometry& geometry = result.geometry;
  if (geometry.grid.location != Location::faces) {
    if (!spec.faces) return;
    refuse("{} is for values on faces. Add {}, or drop it", Option{"faces"},
           Option{"location", "faces"});
  }
  std::vector<std::string> known;
  for (const char letter : geometry.letters()) known.push_back({letter});
  if (spec.faces.is_given()) require_known_keys(*spec.faces, {"faces"}, known);
  std::map<Faces, std::string> letters;
  for (const char letter : lone_axes) {
    const Faces face = geometry.lone_faces.along(letter);
    geometry.grid.axes[result.space.find(letter)].faces = face;
    letters[face] += letter;
  }
  std::vector<std::string> parts;
  parts.reserve(letters.size());
  for (const auto& [face, axes] : letters)
    parts.push_back(fmt::format("its {} face along {}", name(face), fmt::join(axes, ", ")));
  if (parts.empty()) return;
  result.facts.push_back(
      {"Faces", fmt::format("each cell stores {}", fmt::join(parts, ", and ")),
       spec.faces.credit("faces", spec.face_coords.credit("face-coords", "assumed"))});
}

}  // namespace divfree::resolving
