#pragma once

// Internal: a latitude-longitude grid in space. z points north, and x to the longitude 0.

#include <span>
#include <vector>

namespace divfree {

/// A block of a grid's points or cells, in degrees. The longitude runs fastest.
struct GlobePatch {
  std::span<const double> longitudes, latitudes;
};

/// Returns x, y and z of each of the patch's points on a sphere.
[[nodiscard]] std::vector<double> points_in_space(const GlobePatch& patch, double radius);

/// Takes a vector (east, north) at each of the patch's points to (x, y, z).
[[nodiscard]] std::vector<double> vectors_in_space(const GlobePatch& patch,
                                                   std::span<const double> east_north);

}  // namespace divfree
