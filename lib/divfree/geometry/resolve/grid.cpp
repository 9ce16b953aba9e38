// A rectilinear grid: where its values sit, and its axes.

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

/// The field's components in the order of memory, and what their shapes say of the grid.
class Components {
public:
  Components(const Resolution& result, const FieldShape& field) : is_vector_(result.is_vector) {
    for (const int place : result.components) all_.push_back(field.components[place]);
  }

  [[nodiscard]] const std::vector<FieldShape::Component>& all() const { return all_; }
  /// A component that has a value for each node or cell of an axis: on faces, any but its own.
  [[nodiscard]] const FieldShape::Component& across(std::size_t a) const {
    return all_[a == 0 && is_vector_ && all_.size() > 1 ? 1 : 0];
  }
  [[nodiscard]] Index points(std::size_t a) const { return across(a).shape.at(a); }
  /// Whether an axis's own component has one more value along it than there are cells.
  [[nodiscard]] bool has_both_faces(std::size_t a) const {
    return is_vector_ && all_[a].shape.at(a) == points(a) + 1;
  }
  /// Whether it has one value fewer, on the faces between the cells.
  [[nodiscard]] bool has_inner_faces(std::size_t a) const {
    return is_vector_ && all_[a].shape.at(a) == points(a) - 1;
  }

private:
  bool is_vector_;
  std::vector<FieldShape::Component> all_;
};

/// Takes the axis p as the axes of the grid that its points form.
void unflatten(Resolution& result, FieldShape& field, const std::vector<GridLine>& lines) {
  std::string space;
  Shape shape{1, 1, 1};
  // Two coordinates of every point belong to the two axes that the field has, as r and z do.
  std::string letters =
      field.space.size() == lines.size() && field.space != "p" ? field.space : "xyz";
  std::ranges::sort(letters);
  for (const auto& [direction, coordinates] : lines) {
    shape.at(space.size()) = std::ssize(coordinates.values);
    space += letters.at(direction);
  }
  if (field.space != "p") {
    if (field.space == space) return;
    refuse(
        "{} has the spatial axes in the order {}, but the coordinates run in the order {}. Correct "
        "one of them",
        Option{"axes"}, field.space, space);
  }
  result.space = space;
  result.unflattened = shape;
  for (FieldShape::Component& component : field.components) {
    if (count(component.shape) == count(shape)) component.shape = shape;
  }
}

void decide_location(Resolution& result, const GeometrySpec& spec, const Components& components) {
  bool all_staggered = true;
  for (std::size_t a = 0; a < result.space.size(); ++a)
    all_staggered =
        all_staggered && (components.has_both_faces(a) || components.has_inner_faces(a));
  Location& location = result.geometry.grid.location;
  std::string source;
  if (spec.location) {
    location = *spec.location;
    source = spec.location.credit("location");
  } else if (spec.face_coords.is_given()) {
    location = Location::faces;
    source = spec.face_coords.credit("face-coords");
  } else if (result.unflattened && !spec.scheme.is(Scheme::box)) {
    source = "the points";
  } else if (all_staggered) {
    location = Location::faces;
    source = "the shapes";
  } else if (spec.scheme.is(Scheme::staggered) || spec.scheme.is(Scheme::box)) {
    location = spec.scheme.is(Scheme::box) ? Location::centres : Location::faces;
    source = spec.scheme.credit("scheme");
  } else if (const std::optional<Location> stated = location_by_bounds(spec)) {
    location = *stated;
    source = "the bounds";
  } else {
    result.geometry.location_known = false;
    source = "assumed";
  }
  result.facts.push_back({"Location", std::string(name(location)), source});
}

void require_agreeing_shapes(const Resolution& result, const Components& components) {
  const bool on_faces = result.geometry.grid.location == Location::faces && result.is_vector;
  for (std::size_t a = 0; a < result.space.size(); ++a) {
    for (std::size_t c = 0; c < components.all().size(); ++c) {
      const auto& [shape, label] = components.all()[c];
      const Index extra = shape.at(a) - components.points(a);
      if (extra == 0 || (std::abs(extra) == 1 && on_faces && c == a)) continue;
      refuse(
          "the shapes of {} and {} disagree along {}. Components need one shape, except that with "
          "{} each may have one more or one fewer value along its own axis",
          components.across(a).label, label, result.space[a], Option{"location", "faces"});
    }
    if (components.points(a) < 2) {
      refuse(
          "{} has {} point along {}, and a derivative needs 2. If the field does not vary that "
          "way, call that axis n or t in {}",
          components.across(a).label, components.points(a), result.space[a], Option{"axes"});
    }
  }
}

/// The entry for a stored axis, of a list with one for each axis or one for all.
double entry_for(const std::vector<double>& list, const Option& option, const std::string& space,
                 std::size_t a) {
  if (list.size() != 1 && list.size() != space.size()) {
    refuse("{} '{}' has {} entries. Give one, or {}: one for each axis", option,
           fmt::join(list, ","), list.size(), space.size());
  }
  const double entry = list[list.size() == 1 ? 0 : xyz_place(space, a)];
  if (!std::isfinite(entry)) refuse("{} is not finite. Give finite numbers", option);
  return entry;
}

Axis uniform_axis(const GeometrySpec& spec, const std::string& space, std::size_t a,
                  const HaloAxis& halo, Location location) {
  const double step = entry_for(*spec.spacing, {"spacing"}, space, a);
  if (step <= 0) {
    refuse("{} '{}' must be positive. For an axis that descends, use {}", Option{"spacing"},
           fmt::join(*spec.spacing, ","), Option{"coords"});
  }
  // The origin is the first stored point, but on faces the first corner. By default the box starts
  // at 0, and any halo lies outside it.
  const bool starts_half_in =
      spec.origin ? location == Location::faces : location != Location::nodes;
  const double skipped = step * static_cast<double>(halo.before);
  const double origin = spec.origin ? entry_for(*spec.origin, {"origin"}, space, a) + skipped : 0;
  return Axis::uniform(space[a] - 'x', halo.points, step, origin + (starts_half_in ? step / 2 : 0));
}

/// Returns the coordinates that the axes were made from, if there were any.
std::vector<NumberArray> build_axes(Resolution& result, const GeometrySpec& spec,
                                    const Components& components,
                                    const std::vector<GridLine>& lines) {
  const std::string& space = result.space;
  Grid& grid = result.geometry.grid;
  if (lines.empty() && !spec.spacing && !spec.coords) {
    refuse(
        "the spacing of the grid is unknown, and a guess would give a wrong field. Pass {} with "
        "the "
        "steps, or {} with the coordinates, in x, y, z order",
        Option{"spacing"}, Option{"coords"});
  }
  if (lines.empty() && spec.coords && spec.coords->size() != space.size()) {
    refuse("{} has {} entries. Name one for each of the {} axes, in x, y, z order",
           Option{"coords"}, spec.coords->size(), space.size());
  }
  std::vector<NumberArray> used;
  for (std::size_t a = 0; a < space.size(); ++a) {
    const HaloAxis& halo = result.geometry.halo.axes.at(a) =
        choose_halo(spec, space[a], components.points(a), components.has_inner_faces(a));
    if (spec.spacing) {
      result.reversed.at(a) = spec.descending.find(space[a]) != std::string::npos;
      grid.axes.push_back(uniform_axis(spec, space, a, halo, grid.location));
      continue;
    }
    used.push_back(lines.empty() ? (*spec.coords)[xyz_place(space, a)] : lines[a].coordinates);
    crop_coordinates(used.back(), halo);
    grid.axes.push_back(axis_from_coordinates(space[a], halo.points,
                                              grid.location != Location::nodes, used.back(),
                                              result.reversed.at(a)));
  }
  return used;
}

void state_axes(Resolution& result, const GeometrySpec& spec) {
  const Grid& grid = result.geometry.grid;
  std::vector<std::string> parts;
  for (const int a : grid.xyz_order()) {
    const Axis& axis = grid.axes[a];
    parts.push_back(
        fmt::format("{}: {} {} on [{:.6g}, {:.6g}], {}{}", axis.letter(), axis.size(),
                    grid.location == Location::nodes ? "nodes" : "cells", grid.side_position(a, 0),
                    grid.side_position(a, 1),
                    axis.is_uniform() ? fmt::format("step {:.6g}", axis.gap(0)) : "stretched",
                    result.reversed.at(a) ? ", stored descending" : ""));
  }
  result.facts.push_back(
      {"Grid", fmt::format("{}", fmt::join(parts, "; ")), credit_for_points(spec)});
}

/// The letters of the axes along which each cell stores one face.
std::string lone_axes(const Resolution& result, const Components& components) {
  std::string letters;
  for (const int a : result.geometry.grid.xyz_order()) {
    if (result.is_vector && !components.has_both_faces(a) && !components.has_inner_faces(a))
      letters += result.space[a];
  }
  return letters;
}

}  // namespace

Resolution resolve_grid(const GeometrySpec& spec, FieldShape field,
                        const std::vector<GridLine>& lines) {
  Resolution result{.space = field.space};
  ResolvedGeometry& geometry = result.geometry;
  if (!lines.empty()) unflatten(result, field, lines);
  geometry.dimension = static_cast<int>(result.space.size());
  settle_components(result, field);
  const std::vector<int> xyz = result.components;
  for (std::size_t a = 0; a < xyz.size() && result.is_vector; ++a)
    result.components[a] = xyz[xyz_place(result.space, a)];

  const Components components(result, field);
  decide_location(result, spec, components);
  require_agreeing_shapes(result, components);
  const std::vector<NumberArray> coordinates = build_axes(result, spec, components, lines);
  place_faces(result, spec, coordinates);
  use_bounds(result, spec, coordinates);
  Point lowest{};
  for (const Axis& axis : geometry.grid.axes) lowest.at(axis.direction()) = axis.points().front();
  geometry.grid.metric = choose_metric(spec, geometry.letters(), lowest);
  find_symmetry_axis(result, spec);
  state_metric(result, spec);
  const std::optional<GeometrySpec> on_sphere =
      geometry.metric().is_sphere() ? std::optional(fit_to_sphere(result, spec)) : std::nullopt;
  const GeometrySpec& settled = on_sphere ? *on_sphere : spec;
  state_axes(result, spec);
  state_halo(result, spec);
  choose_faces(result, spec, lone_axes(result, components));
  if (spec.mask) geometry.mask = *spec.mask;
  if (spec.solid) geometry.solid = *spec.solid;
  geometry.walls.surface = settled.surface.value_or(Surface::cut);
  geometry.scheme = spec.scheme.value_or(default_scheme(geometry.grid, geometry.has_obstacles()));
  resolve_sides(result, settled);
  return result;
}

}  // namespace divfree::resolving
