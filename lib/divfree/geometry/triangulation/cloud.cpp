#include "divfree/geometry/triangulation/cloud.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include <Eigen/Core>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// Points closer than about this fraction of the cloud's length count as one. It is the precision
/// of float32.
constexpr double resolution = 0x1p-24;

/// Returns the dimension of the points' affine hull, by Gram–Schmidt with the farthest point as
/// each pivot.
int affine_dimension(const Cloud& cloud) {
  std::vector<Eigen::Vector3d> rest;
  for (const Point& p : cloud.points) {
    rest.emplace_back(Eigen::Vector3d(p.data()) - Eigen::Vector3d(cloud.points[0].data()));
  }
  const double noise =
      std::clamp(std::ranges::max(cloud.rounding), 1e-6 * cloud.length, 1e-4 * cloud.length);
  for (int found = 0; found < cloud.dimension; ++found) {
    const Eigen::Vector3d far = std::ranges::max(rest, {}, [](auto& v) { return v.norm(); });
    if (far.norm() <= noise) return found;
    for (auto& v : rest) v -= v.dot(far) / far.squaredNorm() * far;
  }
  return cloud.dimension;
}

std::vector<unsigned> find_sides(const Cloud& cloud) {
  std::vector<unsigned> sides(cloud.size());
  for (int a = 0; a < cloud.dimension; ++a) {
    const double near =
        std::max(resolution * cloud.length, std::min(cloud.rounding[a], 1e-5 * cloud.extent[a]));
    for (Index i = 0; i < cloud.size(); ++i) {
      if (cloud.points[i][a] <= near) sides[i] |= 1U << 2 * a;
      if (cloud.points[i][a] >= cloud.extent[a] - near) sides[i] |= 2U << 2 * a;
    }
  }
  return sides;
}

}  // namespace

Cloud::Cloud(int dimension, const std::vector<Point>& given) : dimension(dimension) {
  if (dimension != 2 && dimension != 3) {
    refuse("the points are {}-D. Give two or three coordinates for each", dimension);
  }
  const char* const measure = dimension == 2 ? "area" : "volume";
  if (std::ssize(given) <= dimension) {
    refuse("{} points fill no {}. Give at least {}", given.size(), measure, dimension + 1);
  }
  Point low = given[0];
  Point high = given[0];
  for (Index i = 0; i < std::ssize(given); ++i) {
    for (int a = 0; a < 3; ++a) {
      if (!std::isfinite(given[i][a])) {
        refuse("{} of point {} is {}, which is not finite. Remove or correct that point", "xyz"[a],
               i, given[i][a]);
      }
      low[a] = std::min(low[a], given[i][a]);
      high[a] = std::max(high[a], given[i][a]);
    }
  }
  for (int a = 0; a < dimension; ++a) {
    extent[a] = high[a] - low[a];
    rounding[a] = 2 * std::numeric_limits<float>::epsilon() * std::max(-low[a], high[a]);
  }
  length = std::ranges::max(extent);
  if (length == 0)
    refuse("the points coincide, so they fill no {}. Check the coordinates", measure);
  if (length < 1e-30 || length > 1e30) {
    refuse("the points span {:g}, which is out of range. Check or rescale the coordinates", length);
  }

  std::vector<std::tuple<Point, Point, Index>> sorted;
  for (Index i = 0; i < std::ssize(given); ++i) {
    Point p{};
    Point bin{};
    for (int a = 0; a < dimension; ++a) {
      p[a] = given[i][a] - low[a];
      bin[a] = std::round(p[a] / (resolution * length));
    }
    sorted.emplace_back(bin, p, i);
  }
  std::ranges::sort(sorted);
  for (Index i = 0; i < std::ssize(sorted); ++i) {
    const auto& [bin, p, origin] = sorted[i];
    if (i > 0 && bin == std::get<0>(sorted[i - 1])) continue;
    points.push_back(p);
    origins.push_back(origin);
  }
  if (const int found = affine_dimension(*this); found < dimension) {
    refuse("the points lie {}, so they fill no {}. Give points from all over the domain",
           found == 2 ? "in a plane" : "on a line", measure);
  }
  sides = find_sides(*this);
}

}  // namespace divfree
