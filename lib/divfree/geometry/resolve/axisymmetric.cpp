// Where a grid or a mesh meets its axis of symmetry.

#include <algorithm>
#include <cmath>

#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

/// A radius starts on the axis if it starts within this many steps of it. Points are often kept a
/// little off the axis, to avoid dividing by 0.
constexpr double near_axis = 0.1;
/// The first edge of stretched cells may only have been estimated from their centres.
constexpr double near_axis_if_stretched = 0.25;

[[noreturn]] void refuse_negative_radius(char letter, double lowest) {
  refuse(
      "the radius {} reaches {:.6g}, and an axisymmetric field lies on one side of its axis. Keep "
      "the half from 0 up, or check {}",
      letter, lowest, Option{"radial"});
}

/// The first point of a radius shows where the values sit: nodes start on the axis, and centres
/// half a step from it.
void find_location(Resolution& result, const GeometrySpec& spec, const Axis& radius) {
  if (spec.spacing && !spec.origin) {
    refuse(
        "the volumes of an axisymmetric grid depend on where its radius starts. Pass {} if the "
        "first point is on the axis, centres if it is half a step from it, or else {}",
        Option{"location", "nodes"}, Option{"origin"});
  }
  const double start = radius.points()[0] / radius.gap(0);
  const bool on_centres =
      std::abs(start - 0.5) <= (radius.is_uniform() ? 0.01 : near_axis_if_stretched);
  if (start > near_axis && !on_centres) return;
  ResolvedGeometry& geometry = result.geometry;
  geometry.grid.location = on_centres ? Location::centres : Location::nodes;
  geometry.location_known = true;
  *std::ranges::find(result.facts, "Location", &Fact::topic) = {
      "Location", std::string(name(geometry.grid.location)), "the distance from the axis"};
}

}  // namespace

void find_symmetry_axis(Resolution& result, const GeometrySpec& spec) {
  Grid& grid = result.geometry.grid;
  if (!grid.metric.is_axisymmetric()) return;
  const int a = grid.curved_axis();
  Axis& radius = grid.axes[a];
  const double first = radius.points()[0];
  if (first < -1e-3 * radius.gap(0)) refuse_negative_radius(radius.letter(), first);
  if (!result.geometry.location_known) find_location(result, spec, radius);
  const bool on_nodes = grid.location == Location::nodes;
  if (!on_nodes && first < near_axis * radius.gap(0)) {
    refuse(
        "the first cell along the radius {} has its centre at {:.6g}, and so reaches across the "
        "axis. Check {} and {}",
        radius.letter(), first, Option{"location"}, Option{"origin"});
  }
  const double start = grid.side_position(a, 0) / radius.width(0);
  if (start > (on_nodes || radius.is_uniform() ? near_axis : near_axis_if_stretched)) return;
  const std::optional<Side> named = look_up(*spec.bc, {radius.side_name(0)});
  if (named == Side::noslip || named == Side::fixed) {
    if (start > 1e-3) return;  // The side is that of a thin wire.
    refuse("side {} is the axis of symmetry, along which the flow is free. Drop {}",
           radius.side_name(0),
           Option{"bc", fmt::format("{}={}", radius.side_name(0), name(*named))});
  }
  radius.collapsed[0] = true;
  if (on_nodes || std::abs(start) < 1e-9) return;
  std::vector<double> edges = radius.edges();
  edges[0] = 0;
  if (!radius.is_uniform() || std::abs(start) > 1e-3) radius = radius.with_edges(std::move(edges));
}

void use_metric(Mesh& mesh, const GeometrySpec& spec) {
  if (spec.system.is(CoordinateSystem::sphere)) {
    refuse(
        "a field on a sphere needs a regular or Gaussian grid of longitudes and latitudes, and "
        "these points form a mesh. Interpolate it to such a grid");
  }
  std::string letters;
  Point lowest{};
  Point highest{};
  for (int c = 0; c < mesh.dimension && !mesh.points.empty(); ++c) {
    const int direction = mesh.directions.at(c);
    const auto [low, high] =
        std::ranges::minmax(mesh.points, {}, [&](const Point& point) { return point.at(c); });
    letters += static_cast<char>('x' + direction);
    highest.at(direction) = high.at(c);
    // A node on the axis may have been rounded to just across it.
    lowest.at(direction) = std::abs(low.at(c)) < 1e-6 * high.at(c) ? 0 : low.at(c);
  }
  std::ranges::sort(letters);
  mesh.metric = choose_metric(spec, letters, lowest);
  if (!mesh.metric.is_axisymmetric()) return;
  const int radial = mesh.metric.curved_direction;
  if (lowest.at(radial) < 0) refuse_negative_radius("xyz"[radial], lowest.at(radial));
  for (Point& point : mesh.points) {
    double& radius = point.at(mesh.radial_coordinate());
    if (radius < 1e-12 * highest.at(radial)) radius = 0;
  }
  mesh.thickness = 1;  // The girth takes its place.
}

}  // namespace divfree::resolving
