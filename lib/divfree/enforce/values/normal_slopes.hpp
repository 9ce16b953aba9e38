#pragma once

#include <vector>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/arrays/stencil.hpp"
#include "divfree/geometry/geometry.hpp"

// The differences that give the normal derivative on the sides that take a Neumann condition.

namespace divfree {

/// Faces whose normals are over 35° apart meet in a corner. Others stand for one curved side.
inline constexpr double least_smooth_cosine = 0.82;

/// The polynomial from which the derivative is taken.
enum class SlopeRule {
  enforced,  ///< A parabola. A higher degree would turn noise into a large correction.
  fine,      ///< The most accurate one.
  lower,     ///< One degree less.
  lowest,    ///< Two degrees less.
};

/// A point of the boundary, in the geometry's own coordinates.
struct SlopeSite {
  Index value = 0;  ///< The row-major position of the nearest value.
  Point place{};
  Point normal{};
  /// How far the true normal may be from that one, where flat faces stand for a curved side.
  Point tilt{};
};

struct NormalSlopes {
  std::vector<SlopeSite> sites;
  /// For each site, the derivative along its normal and that along its tilt. The rows are empty
  /// where a mesh is too thin for the polynomial.
  SparseRows rows, tilt_rows;
};

/// The outward derivative at one end of axis a, as a row along that axis of a component.
[[nodiscard]] Stencil end_slope(const Grid& grid, int component, int a, int end, SlopeRule rule);

/// The sites that belong to these values of a component, which is numbered as the axes are. There
/// are none on the edges of a grid's box, where two sides' conditions meet, or on a mesh's fixed
/// nodes. Does not communicate.
[[nodiscard]] NormalSlopes normal_slopes(const Geometry& geometry, int component, Range values,
                                         SlopeRule rule);

}  // namespace divfree
