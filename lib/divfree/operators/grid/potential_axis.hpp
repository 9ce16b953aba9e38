#pragma once

// Internal: the 1-D factors of the potentials on a grid.

#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

/// The scheme's `difference` · `to_normal` equals its `area` · `derivative`, which is why the
/// divergence of a curl vanishes.
struct PotentialAxis {
  /// `given` may have any sides; those that are not periodic count as open.
  PotentialAxis(const Axis& given, Location location, Scheme scheme);

  AxisOperator open;
  /// From the potential's points to those of a normal component.
  Stencil to_normal;
  /// To those of a tangential one: `derivative` · `fold`, with the Fourier derivative between them
  /// if the axis is spectral. `fold` averages the copies of a repeated end.
  Stencil fold, derivative;
  /// From the potential's points to a tangential component's, which is where A's own component is.
  Stencil to_own;
  /// Bases that are orthogonal under `weights`: of potentials that are 0 on the sides, and of A's
  /// own component, which is free.
  Stencil basis, own_basis;
  std::vector<double> weights;

  /// The factors of the vector Laplacian, as TransformSolver takes them.
  [[nodiscard]] AxisOperator across() const;
  [[nodiscard]] AxisOperator along() const;
};

}  // namespace divfree
