#include "divfree/io/vtk/globe.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/geometry/metric.hpp"

namespace divfree {
namespace {

struct Angle {
  explicit Angle(double degrees)
      : cos(std::abs(degrees) == 90 ? 0 : std::cos(degrees * degree)),
        sin(std::sin(degrees * degree)) {}
  double cos, sin;
};

/// Calls work(number, longitude, latitude) for each point.
template <class Work>
void for_each_point(const GlobePatch& patch, const Work& work) {
  const std::vector<Angle> longitudes(patch.longitudes.begin(), patch.longitudes.end());
  std::size_t number = 0;
  for (const double degrees : patch.latitudes) {
    // The edge of a row of cells may lie beyond a pole.
    const Angle latitude(std::clamp(degrees, -90.0, 90.0));
    for (const Angle& longitude : longitudes) work(number++, longitude, latitude);
  }
}

}  // namespace

std::vector<double> points_in_space(const GlobePatch& patch, double radius) {
  std::vector<double> points;
  for_each_point(patch, [&](std::size_t /*number*/, const Angle& lon, const Angle& lat) {
    points.insert(points.end(),
                  {radius * lat.cos * lon.cos, radius * lat.cos * lon.sin, radius * lat.sin});
  });
  return points;
}

std::vector<double> vectors_in_space(const GlobePatch& patch, std::span<const double> east_north) {
  std::vector<double> vectors;
  for_each_point(patch, [&](std::size_t k, const Angle& lon, const Angle& lat) {
    const double east = east_north[2 * k];
    const double north = east_north[2 * k + 1];
    vectors.insert(vectors.end(), {-east * lon.sin - north * lat.sin * lon.cos,
                                   east * lon.cos - north * lat.sin * lon.sin, north * lat.cos});
  });
  return vectors;
}

}  // namespace divfree
