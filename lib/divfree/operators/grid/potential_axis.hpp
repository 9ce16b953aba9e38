#pragma once

#include <vector>

#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

/// The 1-D factors of the Potentials of a grid, along one axis. The components of the field are
/// called normal and tangential as in AxisOperator. The component of the vector potential A that
/// points along the axis is called its own.
///
/// The scheme's `difference` · `to_normal` equals its `area` · `derivative`, which is why the
/// divergence of a curl vanishes.
struct PotentialAxis {
  /// `given` may have any sides. Those that are not periodic count as open.
  PotentialAxis(const Axis& given, Location location, Scheme scheme);
  /// The factors of Stokes's curl along a radius. `to_normal` and `derivative` also divide by r.
  [[nodiscard]] static PotentialAxis of_radius(const Axis& given, Location location, Scheme scheme);

  /// The scheme's operator with those open sides.
  AxisOperator open;
  /// Takes the potential's points to those of the normal component.
  Stencil to_normal;
  /// The product `derivative` · `fold` differentiates the potential at the points of a tangential
  /// component. `fold` averages the copies of a repeated end. On a spectral axis, the Fourier
  /// derivative comes between the two.
  Stencil fold, derivative;
  /// Takes the stored values of A's own component to the points of a tangential component, which is
  /// where they belong.
  Stencil to_own;
  /// The columns of `basis` span the potentials that are 0 on the sides. Those of `own_basis` span
  /// A's own component, which is free there. Both are orthogonal under `weights`.
  Stencil basis, own_basis;
  std::vector<double> weights;  ///< The width that each of the potential's points stands for.

  /// This axis's factors of the vector Laplacian, as TransformSolver takes them. The first is for a
  /// component of the potential that points across the axis, and the second for A's own.
  [[nodiscard]] AxisOperator across() const;
  [[nodiscard]] AxisOperator along() const;
};

}  // namespace divfree
