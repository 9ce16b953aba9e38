// Cells whose ends are stated, rather than midway between their points.

#include <algorithm>
#include <cmath>

#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

/// Whether two places by a cell of some width are the same, but for rounding.
bool coincide(double a, double b, double width, NumberType type) {
  const double rounding = type == NumberType::integer ? 0 : 4 * precision(type) * std::abs(a);
  return std::abs(a - b) <= std::min(1e-3 * std::abs(width) + rounding, 0.1 * std::abs(width));
}

/// The n + 1 edges of n cells, in the order of their coordinates.
NumberArray edges_of(const NumberArray& bounds, const NumberArray& coordinates) {
  const std::vector<double>& x = coordinates.values;
  if (!coordinates.is_line() || bounds.shape != std::vector<Index>{std::ssize(x), 2}) {
    refuse(
        "'{}' has the shape ({}), and bounds are handled only as two ends for each entry of a 1-D "
        "coordinate. Give a mesh, or remove the attribute bounds of '{}'",
        bounds.name, fmt::join(bounds.shape, ", "), coordinates.name);
  }
  NumberArray edges{{}, {std::ssize(x) + 1}, bounds.type, bounds.name, bounds.factor};
  for (std::size_t i = 0; i < x.size(); ++i) {
    double first = bounds.values[2 * i];
    double last = bounds.values[2 * i + 1];
    if ((last < first) != (x.back() < x.front())) std::swap(first, last);
    if (i == 0) edges.values.push_back(first);
    const auto is_same = [&](double a, double b) {
      return coincide(a, b, last - first, std::min(bounds.type, coordinates.type));
    };
    const bool holds_point =
        (first < x[i]) == (x[i] < last) || is_same(x[i], first) || is_same(x[i], last);
    if (!is_same(first, edges.values.back()) || !holds_point) {
      refuse(
          "cell {} of '{}' runs from {:.6g} to {:.6g}, {}. Correct the bounds, or remove the "
          "attribute bounds of '{}'",
          i, bounds.name, first, last,
          holds_point ? "and does not start where the one before ends"
                      : fmt::format("and does not hold its point {:.6g}", x[i]),
          coordinates.name);
    }
    edges.values.push_back(last);
  }
  return edges;
}

/// Whether the cells meet midway between the points, and reach so many steps beyond the outermost.
bool follow_from_points(const NumberArray& edges, const std::vector<double>& x, double overhang) {
  const std::size_t n = x.size();
  if (n < 2 || edges.values.size() != n + 1) return false;
  for (std::size_t i = 0; i <= n; ++i) {
    const std::size_t next = std::clamp<std::size_t>(i, 1, n - 1);
    const double step = x[next] - x[next - 1];
    const double implied = i == 0   ? x[0] - overhang * step
                           : i == n ? x[n - 1] + overhang * step
                                    : x[i] - step / 2;
    if (!coincide(edges.values[i], implied, step, edges.type)) return false;
  }
  return true;
}

/// A point on the edge of its cell only labels the cell, so its value is taken to be in the middle.
/// So is that of a point which rounding alone keeps from there.
bool has_own_points(const Axis& points, const Axis& cells, NumberType type) {
  bool is_off_centre = false;
  for (Index i = 0; i < cells.size(); ++i) {
    const auto is_at = [&](double place) {
      return coincide(points.points()[i], place, cells.width(i), type);
    };
    if (is_at(cells.edges()[i]) || is_at(cells.edges()[i + 1])) return false;
    is_off_centre = is_off_centre || !is_at(cells.points()[i]);
  }
  return is_off_centre && !(points.is_uniform() && cells.is_uniform());
}

void use_bounds_along(Resolution& result, int a, const NumberArray& bounds,
                      const NumberArray& stored, const NumberArray& used) {
  Grid& grid = result.geometry.grid;
  Axis& axis = grid.axes[a];
  // Coordinates that are the edges themselves leave nothing to say.
  if (std::ssize(used.values) != axis.size()) return;
  if (bounds.values.empty()) {
    if (bounds.name.empty() || axis.is_uniform()) return;
    refuse(
        "the uneven cells along '{0}' have their ends in '{1}', which is absent. Keep '{1}' with "
        "the field, or name the coordinates in {2} to have the cells meet midway",
        stored.name, bounds.name, Option{"coords"});
  }
  NumberArray edges = edges_of(bounds, stored);
  crop_coordinates(edges, result.geometry.halo.axes.at(a));
  const bool is_implied = follow_from_points(edges, used.values, 0.5);
  if (grid.location == Location::nodes) {
    if (is_implied || follow_from_points(edges, used.values, 0)) return;
    refuse(
        "the cells in '{}' do not meet midway between the points, as those of nodes do. Pass {}, "
        "or remove the attribute bounds of '{}'",
        bounds.name, Option{"location", "centres"}, stored.name);
  }
  if (is_implied && axis.is_uniform()) return;
  bool is_descending = false;
  const Axis cells = axis_from_coordinates(axis.letter(), axis.size(), true, edges, is_descending);
  const bool keeps_points = has_own_points(axis, cells, std::min(edges.type, used.type));
  axis = keeps_points ? cells.with_points(axis.points()) : cells;
}

/// The rows of a sphere stay where they are, even on the edge of their band, as on a pole.
void use_bands(Resolution& result, int a, const NumberArray& bounds, const NumberArray& stored) {
  if (bounds.values.empty()) return;
  Axis& axis = result.geometry.grid.axes[a];
  NumberArray edges = edges_of(bounds, stored);
  crop_coordinates(edges, result.geometry.halo.axes.at(a));
  std::ranges::sort(edges.values);
  if (edges.values.size() != axis.edges().size()) return;
  if (!axis.is_uniform() || !follow_from_points(edges, axis.points(), 0.5))
    axis = axis.with_edges(edges.values);
}

}  // namespace

std::optional<Location> location_by_bounds(const GeometrySpec& spec) {
  const std::vector<NumberArray>& all = spec.stated_cells.bounds;
  std::size_t stated = 0;
  std::size_t like_nodes = 0;
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (all[k].values.empty()) continue;
    const NumberArray& coordinates = spec.coords->at(k);
    ++stated;
    like_nodes += follow_from_points(edges_of(all[k], coordinates), coordinates.values, 0) ? 1 : 0;
  }
  if (stated == 0) return std::nullopt;
  return like_nodes == all.size() ? Location::nodes : Location::centres;
}

void use_bounds(Resolution& result, const GeometrySpec& spec,
                const std::vector<NumberArray>& coordinates) {
  const std::vector<NumberArray>& all = spec.stated_cells.bounds;
  for (std::size_t a = 0; a < coordinates.size() && all.size() == coordinates.size(); ++a) {
    const std::size_t k = xyz_place(result.space, a);
    if (spec.system.is(CoordinateSystem::sphere) && result.space[a] == 'y') {
      use_bands(result, static_cast<int>(a), all[k], spec.coords->at(k));
    } else {
      use_bounds_along(result, static_cast<int>(a), all[k], spec.coords->at(k), coordinates[a]);
    }
  }
}

void require_no_stated_cells(const GeometrySpec& spec) {
  const auto& [bounds, measure, use] = spec.stated_cells;
  const auto stated = std::ranges::find_if(bounds, [](const auto& b) { return !b.values.empty(); });
  if (stated == bounds.end() && !measure) return;
  refuse(
      "'{}' describes cells round points that form no rectilinear grid, which is not handled. Give "
      "the cells as a mesh, and remove the attribute {}",
      measure ? measure->sizes.name : stated->name, measure ? "cell_measures" : "bounds");
}

}  // namespace divfree::resolving
