#include "divfree/geometry/grid.hpp"

#include <numeric>

#include "divfree/base/names.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 3> location_names{"nodes", "centres", "faces"};

void validate_axis(const Axis& axis, Location location) {
  if ((axis.sides[0] == Side::periodic) != (axis.sides[1] == Side::periodic)) {
    refuse("only one side of axis {} is periodic. An axis wraps as a whole: use {}", axis.letter(),
           Option{"bc", fmt::format("{}=periodic", axis.letter())});
  }
  if (axis.repeated_end && (!axis.is_periodic() || location == Location::faces)) {
    refuse("a repeated end point needs a periodic axis of nodes or centres, and {} is not one",
           axis.letter());
  }
  if (location != Location::faces || axis.faces == Faces::both) return;
  const int missing = axis.faces == Faces::low ? 1 : 0;
  if (axis.sides.at(missing) == Side::fixed) {
    refuse(
        "side {} is fixed, but its faces are not stored. Store {} faces along {}, or make the "
        "side a wall or open",
        axis.side_name(missing), axis.size() + 1, axis.letter());
  }
}

}  // namespace

std::string_view name(Location location) { return location_names.at(static_cast<int>(location)); }

Location parse_location(std::string_view text) {
  return parse_name<Location>(text == "centers" ? "centres" : text, location_names, "location");
}

int Grid::curved_axis() const {
  for (int a = 0; a < dimension(); ++a) {
    if (is_curved_along(a)) return a;
  }
  return -1;
}

std::vector<double> Grid::volume_factors(int axis, bool on_nodes) const {
  const Axis& along = axes[axis];
  std::vector<double> factors = along.point_widths(on_nodes);
  if (!is_curved_along(axis)) return factors;
  std::vector<double> edges = along.edges();
  if (on_nodes && !along.collapsed[0]) edges.front() = along.points().front();
  if (on_nodes && !along.collapsed[1]) edges.back() = along.points().back();
  for (Index i = 0; i < along.size(); ++i)
    factors[i] = metric.volume_between(edges[i], edges[i + 1]);
  return factors;
}

Shape Grid::shape() const {
  Shape shape{1, 1, 1};
  for (int a = 0; a < dimension(); ++a) shape.at(a) = axes[a].size();
  return shape;
}

Shape Grid::component_shape(int component) const {
  Shape result = shape();
  if (location == Location::faces && axes[component].faces == Faces::both) ++result.at(component);
  return result;
}

std::vector<Shape> Grid::component_shapes() const {
  std::vector<Shape> shapes(axes.size());
  for (int c = 0; c < dimension(); ++c) shapes[c] = component_shape(c);
  return shapes;
}

std::vector<double> Grid::positions(int component, int axis) const {
  const Axis& along = axes[axis];
  if (location != Location::faces || component != axis) return along.points();
  return {along.edges().begin() + (along.faces == Faces::high ? 1 : 0),
          along.edges().end() - (along.faces == Faces::low ? 1 : 0)};
}

double Grid::side_position(int axis, int end) const {
  const auto& line = location == Location::nodes ? axes[axis].points() : axes[axis].edges();
  return end == 0 ? line.front() : line.back();
}

std::vector<int> Grid::xyz_order() const {
  std::vector<int> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int a) { return axes[a].direction(); });
  return order;
}

void Grid::validate() const {
  if (axes.empty() || axes.size() > 3) refuse("a grid has 1 to 3 axes, not {}", axes.size());
  for (const Axis& axis : axes) {
    if (std::ranges::count(axes, axis.direction(), &Axis::direction) > 1) {
      refuse("the grid has two {} axes", axis.letter());
    }
    validate_axis(axis, location);
  }
}

}  // namespace divfree
