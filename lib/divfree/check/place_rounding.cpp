#include "divfree/check/place_rounding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "divfree/arrays/rounding.hpp"
#include "divfree/geometry/resolve/steps.hpp"

namespace divfree {
namespace {

double mean_step(std::span<const double> places) {
  return (places.back() - places.front()) / static_cast<double>(places.size() - 1);
}

double least_step(std::span<const double> places) {
  double least = HUGE_VAL;
  for (std::size_t i = 1; i < places.size(); ++i)
    least = std::min(least, places[i] - places[i - 1]);
  return least;
}

/// Whether every step is a whole number of the least one, if the places may be off by `error`.
bool lie_on_lattice(std::span<const double> places, double error) {
  const double least = least_step(places);
  for (std::size_t i = 1; i < places.size(); ++i) {
    const double step = places[i] - places[i - 1];
    if (std::abs(std::remainder(step, least)) > 2 * error * (1 + step / least)) return false;
  }
  return true;
}

/// `step` is the typical distance between neighbours, which on a mesh exceeds that of `places`.
double rounding_of(std::span<const double> places, double step) {
  const double largest = std::max(std::abs(places.front()), std::abs(places.back()));
  const double as_double = std::numeric_limits<double>::epsilon() * largest;
  const bool fit_float =
      largest < std::numeric_limits<float>::max() &&
      std::ranges::all_of(places, [](double x) { return static_cast<float>(x) == x; });
  const double stored = fit_float ? std::ldexp(0x1p-24, std::ilogb(largest)) : as_double;
  const double printed =
      std::ranges::max(rounding_errors({.values = {places.begin(), places.end()}}));
  // Rounded numbers all lie on the lattice of their last digit, so only a wider one is a design.
  if (least_step(places) > 3 * printed || printed > step / 4) {
    if (lie_on_lattice(places, as_double)) return as_double;
    if (lie_on_lattice(places, stored)) return stored;
  }
  // A few short numbers are more likely to have been chosen than rounded.
  return printed <= step / (places.size() < 8 ? 100 : 4) ? printed : stored;
}

double rounding_of(std::span<const double> places) {
  return places.size() < 2 ? 0 : rounding_of(places, mean_step(places));
}

double rounding_of(const Axis& axis) {
  const std::vector<double>& points = axis.points();
  // The file has given either the points or the edges. The others are their means.
  if (!axis.is_uniform()) return std::max(rounding_of(points), rounding_of(axis.edges()));
  double rounding = axis.rounding;
  for (Index i = 1; i < axis.size(); ++i) {
    const double even = points[0] + static_cast<double>(i) * axis.gap(0);
    rounding = std::max(rounding, std::abs(points[i] - even));
  }
  return rounding;
}

Point rounding_of(const MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  const std::vector<char> is_used = mesh.used_points();
  std::vector<std::vector<double>> lines(mesh.dimension);
  double box = 1;
  for (int d = 0; d < mesh.dimension; ++d) {
    std::vector<double>& line = lines[d];
    for (Index node = 0; node < mesh.node_count(); ++node) {
      if (is_used[node] != 0 && domain.held_nodes().owns(node))
        line.push_back(mesh.points[node].at(d));
    }
    line = concatenate(domain.comm(), std::move(line));
    make_distinct(line);
    box *= line.back() - line.front();
  }
  const double step =
      std::pow(box / static_cast<double>(domain.held_points.total()), 1.0 / mesh.dimension);
  Point rounding{};
  for (int d = 0; d < mesh.dimension; ++d)
    rounding.at(mesh.directions.at(d)) = rounding_of(lines[d], step);
  return rounding;
}

}  // namespace

double time_rounding(std::span<const double> times) { return rounding_of(times); }

std::optional<std::vector<double>> unrounded_times(std::span<const double> times) {
  if (times.size() < 3 || rounding_of(times) < 1e-9 * mean_step(times)) return std::nullopt;
  return resolving::unrounded_line({.values = {times.begin(), times.end()}});
}

Point find_coordinate_rounding(const Geometry& geometry) {
  if (geometry.domain() == nullptr) return rounding_of(*geometry.mesh());
  Point rounding{};
  for (const Axis& axis : geometry.domain()->grid().axes)
    rounding.at(axis.direction()) = rounding_of(axis);
  return rounding;
}

}  // namespace divfree
