// The sides of a grid, the edges of its obstacles, and the end points of its periodic axes.

#include <algorithm>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/geometry/resolve/steps.hpp"

namespace divfree {
namespace {

using resolving::look_up;
using resolving::require_known_keys;

/// The grid's sides in x, y, z order, and then the edges of its obstacles.
std::vector<NamedSide> list_sides(const ResolvedGeometry& geometry) {
  std::vector<NamedSide> sides;
  for (const int a : geometry.grid.xyz_order()) {
    const Axis& axis = geometry.grid.axes[a];
    if (axis.sides[0] == axis.sides[1]) {
      sides.push_back({{axis.letter()}, axis.sides[0]});
      continue;
    }
    for (const int end : {0, 1}) sides.push_back({axis.side_name(end), axis.sides.at(end)});
  }
  if (geometry.mask) sides.push_back({"mask", geometry.mask_edge});
  if (geometry.solid) sides.push_back({"solid", geometry.walls.solid});
  return sides;
}

void refuse_sides_called_r(const Metric& metric, const SideKinds& said) {
  if (!metric.is_axisymmetric()) return;
  const char radius = "xyz"[metric.curved_direction];
  for (const auto& [side, kind] : said) {
    if (side != "r" && side != "r-" && side != "r+") continue;
    refuse("the radius is called {} in sides and formulas. Write {}", radius,
           Option{"bc", fmt::format("{}{}={}", radius, side.substr(1), name(kind))});
  }
}

void choose_box_sides(ResolvedGeometry& geometry, const GeometrySpec& spec) {
  std::vector<std::string> known;
  if (geometry.mask) known.emplace_back("mask");
  if (geometry.solid) known.emplace_back("solid");
  for (const char letter : geometry.letters())
    known.insert(known.end(), {{letter}, {letter, '-'}, {letter, '+'}});
  refuse_sides_called_r(geometry.metric(), *spec.bc);
  require_known_keys(*spec.bc, {"bc"}, known);

  for (const int a : geometry.grid.xyz_order()) {
    Axis& axis = geometry.grid.axes[a];
    axis.ends.fill(spec.ends.value_or(Ends::smooth));
    for (const int end : {0, 1}) {
      const Side kind =
          look_up(*spec.bc, {axis.side_name(end), {axis.letter()}, ""}).value_or(Side::open);
      if (kind == Side::periodic && geometry.metric().is_axisymmetric() &&
          geometry.grid.is_curved_along(a)) {
        refuse("axis {} is the radius, which cannot be periodic. Name only the other axis in {}",
               axis.letter(), Option{"bc"});
      }
      axis.sides.at(end) = axis.collapsed.at(end) ? Side::wall : kind;
      if (!is_wall(kind) || geometry.location_known || axis.collapsed.at(end)) continue;
      refuse(
          "side {} is a wall, and where it stands depends on where the values sit. Pass {} (on the "
          "wall), centres (half a cell inside) or faces",
          axis.side_name(end), Option{"location", "nodes"});
    }
  }
}

void choose_obstacle_edges(ResolvedGeometry& geometry, const GeometrySpec& spec) {
  const auto refuse_edge = [](std::string_view edge, Side kind) {
    refuse("{} has no meaning. The edge of a solid is a wall, and that of a mask is open or a wall",
           Option{"bc", fmt::format("{}={}", edge, name(kind))});
  };
  const Side mask = look_up(*spec.bc, {"mask"}).value_or(Side::open);
  if (mask == Side::periodic || (mask == Side::fixed && !spec.allows_fixed_mask_edge))
    refuse_edge("mask", mask);
  geometry.mask_edge = mask;
  if (is_wall(mask)) geometry.walls.mask = mask;

  geometry.walls.solid = look_up(*spec.bc, {"solid"}).value_or(Side::noslip);
  if (!is_wall(geometry.walls.solid)) refuse_edge("solid", geometry.walls.solid);
}

void choose_endpoints(ResolvedGeometry& geometry, const Endpoints& said) {
  std::vector<std::string> known;
  for (const char letter : geometry.letters()) known.push_back({letter});
  require_known_keys(said, {"endpoint"}, known);

  Grid& grid = geometry.grid;
  const bool any_periodic = std::ranges::any_of(grid.axes, &Axis::is_periodic);
  for (const int a : grid.xyz_order()) {
    Axis& axis = grid.axes[a];
    const std::optional<Endpoint> endpoint = look_up(said, {{axis.letter()}, ""});
    const bool is_repeated = endpoint == Endpoint::repeated;
    if (!axis.is_periodic()) {
      if (!endpoint || (any_periodic && !said.contains({axis.letter()}))) continue;
      refuse("{} is about periodic axes, and {} is not one. Add {}, or drop it", Option{"endpoint"},
             axis.letter(), Option{"bc", fmt::format("{}=periodic", axis.letter())});
    }
    if (grid.location == Location::faces) {
      if (!endpoint || is_repeated == (axis.faces == Faces::both)) continue;
      refuse(
          "{} contradicts the shapes: on faces, axis {} repeats its end exactly when its component "
          "has one more value along it. Drop {}",
          Option{"endpoint", std::string(name(*endpoint))}, axis.letter(), Option{"endpoint"});
    }
    axis.repeated_end = is_repeated;
    if (!endpoint) geometry.undecided_ends.push_back(a);
  }
}

}  // namespace

void resolving::resolve_sides(Resolution& result, const GeometrySpec& spec) {
  ResolvedGeometry& geometry = result.geometry;
  choose_box_sides(geometry, spec);
  choose_obstacle_edges(geometry, spec);
  result.facts.push_back({"Sides", describe_sides(geometry), spec.bc.credit("bc", "assumed")});
  geometry.grid.validate();
  choose_endpoints(geometry, *spec.endpoint);
  if (spec.endpoint)
    result.facts.push_back({"Ends", text_of(*spec.endpoint), spec.endpoint.credit("endpoint")});
}

std::string describe_sides(const ResolvedGeometry& geometry) {
  std::vector<std::string> parts;
  for (const auto& [side, kind] : list_sides(geometry))
    parts.push_back(fmt::format("{}={}", side, name(kind)));
  return fmt::format("{}", fmt::join(parts, ","));
}

SideKinds side_kinds(const ResolvedGeometry& geometry) {
  SideKinds kinds;
  for (const auto& [side, kind] : list_sides(geometry)) kinds[side] = kind;
  return kinds;
}

Endpoints endpoints(const ResolvedGeometry& geometry) {
  Endpoints decided;
  for (const Axis& axis : geometry.grid.axes) {
    if (!axis.is_periodic() || geometry.grid.location == Location::faces) continue;
    decided[{axis.letter()}] = axis.repeated_end ? Endpoint::repeated : Endpoint::distinct;
  }
  return decided;
}

}  // namespace divfree
