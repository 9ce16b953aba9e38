#pragma once

// Internal: a latitude-longitude grid in space. z points north, and x to the longitude 0.

#include <span>

class vtkDataArray;
class vtkStructuredGrid;

namespace divfree {

/// A block of a grid's points or cells, in degrees. The longitude runs fastest.
struct GlobePatch {
  std::span<const double> longitudes, latitudes;
};

/// Puts the patch's points on a sphere.
void set_points(vtkStructuredGrid& piece, const GlobePatch& patch, double radius);

/// Turns vectors of three components from (east, north, 0) to (x, y, z).
void turn_into_space(vtkDataArray& vectors, const GlobePatch& patch);

}  // namespace divfree
