#include "support/grids.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace divfree::test {

std::ostream& operator<<(std::ostream& out, const GridCase& one) {
  out << name(one.scheme) << " on " << name(one.grid.location);
  for (const Axis& axis : one.grid.axes) {
    out << "; " << axis.letter() << ' ' << axis.size() << ' ' << name(axis.sides[0]) << '/'
        << name(axis.sides[1]) << (axis.is_uniform() ? "" : " stretched")
        << (axis.direction() == one.grid.metric.curved_direction ? " radius" : "")
        << (axis.collapsed[0] ? " from the axis" : "") << (axis.repeated_end ? " repeated" : "")
        << " faces " << static_cast<int>(axis.faces);
  }
  return out;
}

std::vector<int> seeds(int count) {
  std::vector<int> all(count + count / 3);
  std::iota(all.begin(), all.begin() + count, 0);
  std::iota(all.begin() + count, all.end(), first_axisymmetric_seed);
  return all;
}

GridCase random_case(int seed) {
  std::mt19937 random(seed);
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  GridCase one{{}, all_schemes.at(seed % all_schemes.size())};
  Location& location = one.grid.location;
  location = one.scheme == Scheme::box || pick(2) == 0 ? Location::centres : Location::nodes;
  if (one.scheme == Scheme::staggered) location = Location::faces;

  const int radius = seed >= first_axisymmetric_seed ? pick(2) : -1;
  const int dimension = radius < 0 && pick(3) == 0 ? 3 : 2;
  const int first_direction = pick(3);
  const int turn = 1 + pick(2);
  const int short_axis = dimension == 3 ? pick(3) : -1;
  for (int a = 0; a < dimension; ++a) {
    // In 3-D, central4 gets one short periodic axis, which keeps the dense solution affordable.
    const bool is_long = one.scheme == Scheme::central4 && a != short_axis;
    const bool periodic = a != radius && (pick(one.scheme == Scheme::spectral ? 2 : 4) == 0 ||
                                          (one.scheme == Scheme::central4 && !is_long));
    const int count =
        is_long ? 8 + pick(2)
                : (periodic || location == Location::nodes ? 3 : 4) + pick(dimension == 3 ? 2 : 6);
    const int direction = (first_direction + turn * a) % 3;
    const bool from_axis = a == radius && pick(3) > 0 && !(is_long && location == Location::nodes);
    std::vector<double> line{from_axis ? 0 : 0.3};
    for (int i = 0; i < count; ++i) line.push_back(line.back() + 0.05 * (2 + pick(7)));
    const double step = line[1] - line[0];
    const double start = line[0] + (location == Location::nodes ? 0 : step / 2);
    Axis axis = Axis::uniform(direction, count, step, a == radius ? start : 0);
    if (one.scheme != Scheme::central4 && pick(3) == 0) {
      axis = location == Location::nodes || (periodic && location == Location::centres)
                 ? Axis::from_points(direction, {line.begin() + (from_axis ? 0 : 1),
                                                 line.end() - (from_axis ? 1 : 0)})
                 : Axis::from_edges(direction, line);
    }
    constexpr std::array kinds{Side::open, Side::wall, Side::noslip, Side::fixed};
    axis.sides = {kinds.at(pick(4)), kinds.at(pick(4))};
    if (pick(3) == 0) axis.sides[1] = axis.sides[0];
    if (periodic) axis.sides = {Side::periodic, Side::periodic};
    if (from_axis) axis.sides[0] = Side::wall;
    axis.collapsed[0] = from_axis;
    if (a == radius) one.grid.metric = Metric::axisymmetric(direction);
    axis.repeated_end = periodic && location != Location::faces && pick(2) == 0;
    if (location == Location::faces) {
      axis.faces = static_cast<Faces>(pick(3));
      if (axis.sides.at(axis.faces == Faces::low ? 1 : 0) == Side::fixed) axis.faces = Faces::both;
    }
    if (seed % 7 == 0) axis.ends.fill(Ends::numpy);
    one.grid.axes.push_back(axis);
  }
  return one;
}

Axis unit_axis(int direction, Index count, Location location, Side low, Side high,
               Spacing spacing) {
  const bool on_nodes = location == Location::nodes;
  const Index steps = on_nodes && low != Side::periodic ? count - 1 : count;
  std::vector<double> line(on_nodes ? count : count + 1);
  for (Index i = 0; i < std::ssize(line); ++i) {
    const double s = static_cast<double>(i) / static_cast<double>(steps);
    line[i] = s;
    if (spacing == Spacing::smooth) line[i] += 0.06 * std::sin(2 * std::numbers::pi * s);
    if (spacing == Spacing::chebyshev) line[i] = (1 - std::cos(std::numbers::pi * s)) / 2;
  }
  Axis axis = on_nodes ? Axis::from_points(direction, line) : Axis::from_edges(direction, line);
  axis.sides = {low, high};
  return axis;
}

Grid unit_box(const std::vector<Index>& counts, Location location, Side side, Spacing spacing) {
  Grid grid{location, {}};
  for (int a = 0; a < std::ssize(counts); ++a) {
    grid.axes.push_back(unit_axis(a, counts[a], location, side, side, spacing));
  }
  return grid;
}

}  // namespace divfree::test
