#include "divfree/enforce/orbits/orbit_plane.hpp"

#include <complex>
#include <numbers>

#include <lapacke.h>

#include "divfree/base/error.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {

using namespace vector3;

namespace {

Point unit(const Point& a) { return (1 / length(a)) * a; }

Point unit_across(const Point& direction) {
  const Point axis = OrbitPlane::reference_axis(direction);
  return unit(axis - inner(axis, direction) * direction);
}

OrbitPlane with_normal(const Point& normal) {
  const Point first = unit_across(normal);
  return {first, cross(normal, first), normal};
}

}  // namespace

OrbitPlane OrbitPlane::fit(std::span<const Point> positions, const Gaps& gaps) {
  // Unit vectors keep a stray point from outweighing the rest.
  std::vector<Point> turns;
  for (std::size_t i = 1; i < positions.size(); ++i)
    turns.push_back(cross(unit(positions[i - 1]), unit(positions[i])));
  for (const Gap& gap : gaps) turns[gap.end - 1] = {};
  Point sum{};
  for (const Point& turn : turns) sum = sum + turn;
  // A path that returns the way it came sweeps no net area, but each step lies in its plane.
  const Point largest = std::ranges::max(turns, {}, length);
  if (length(sum) < length(largest) / 2) sum = largest;
  return with_normal(unit(sum));
}

OrbitPlane OrbitPlane::nearest(std::span<const Point> positions, const Gaps& gaps) {
  // The normal is the last left singular vector of the matrix whose columns are the positions.
  std::vector<double> columns;
  for (const Point& position : positions)
    columns.insert(columns.end(), position.begin(), position.end());
  Point values{};
  Point work{};
  std::array<double, 9> vectors{};
  if (LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'A', 'N', 3, std::ssize(positions), columns.data(), 3,
                     values.data(), vectors.data(), 3, nullptr, 1, work.data()) != 0)
    fail("no plane fits the positions. Check that they are of a reasonable size");
  const Point normal{vectors[6], vectors[7], vectors[8]};
  Point swept{};
  for (const Range stretch : stretches(gaps, std::ssize(positions))) {
    for (Index i = stretch.begin + 1; i < stretch.end; ++i)
      swept = swept + cross(positions[i - 1], positions[i]);
  }
  return with_normal(inner(swept, normal) < 0 ? -1 * normal : normal);
}

Point OrbitPlane::reference_axis(const Point& normal) {
  // The x axis has no useful projection if it is within 26° of the normal.
  return std::abs(normal[0]) < 0.9 ? Point{1, 0, 0} : Point{0, 1, 0};
}

OrbitPlane OrbitPlane::holding(const Point& position) {
  return with_normal(unit_across(unit(position)));
}

Point OrbitPlane::outward(double angle) const {
  return std::cos(angle) * first + std::sin(angle) * second;
}

Point OrbitPlane::forward(double angle) const {
  return std::cos(angle) * second - std::sin(angle) * first;
}

std::vector<double> OrbitPlane::angles(std::span<const Point> positions) const {
  constexpr double turn = 2 * std::numbers::pi;
  std::vector<double> result;
  for (const Point& position : positions) {
    double angle = std::atan2(inner(position, second), inner(position, first));
    if (!result.empty()) angle += turn * std::round((result.back() - angle) / turn);
    result.push_back(angle);
  }
  return result;
}

bool is_radial(std::span<const Point> positions, double precision) {
  const Point start = unit(positions[0]);
  return std::ranges::all_of(positions, [&](const Point& position) {
    return length(cross(start, unit(position))) <= 4 * precision;
  });
}

}  // namespace divfree
