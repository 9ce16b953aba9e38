#pragma once

#include <vector>

#include "divfree/geometry/geometry.hpp"
#include "divfree/operators/constraint.hpp"
#include "divfree/operators/potentials.hpp"
#include "divfree/solve/transform_solver.hpp"

namespace divfree {

/// Marks with NaN the values that no curl may reach, because of a mask or a solid: those that do
/// not count and, where all components sit at the same points, their neighbours along their own
/// axis. The field is empty if there are no obstacles. Collective.
[[nodiscard]] Field blocked_values(const Geometry& geometry, const Constraint& constraint);

/// Finds the potential whose curl is nearest to a field.
///
/// The potential is E x, where E is the potentials' `expand`. With C the curl and W the weights,
///     (C E)ᵀ W (C E) x = (C E)ᵀ W u
/// is solved by conjugate gradients. On a whole box the preconditioner is exact, so that takes one
/// step. Every function is collective.
class CurlFit {
public:
  /// The constraint supplies the weights; it and the potentials must outlive this. No curl may
  /// reach the values that are NaN in `blocked`.
  CurlFit(const Potentials& potentials, const Constraint& constraint, const Field& blocked = {});

  /// The potential of least norm among those whose curl is nearest to u, which must be finite.
  /// @throws Error if the iteration does not converge.
  [[nodiscard]] Field nearest(const Field& u) const;
  /// In 2-D, the ψ with −∇²ψ = ω, less any part of ω that no periodic flow has.
  [[nodiscard]] Field from_vorticity(const Field& vorticity) const;

private:
  [[nodiscard]] Field precondition(const Field& residual) const;
  /// Returns the potential for a right-hand side. The error is judged against `energy`, which is
  /// ‖u‖², or against that of the solution so far if it is larger.
  [[nodiscard]] Field solve(Field residual, double energy) const;

  const Potentials& potentials_;
  const Constraint& constraint_;
  Field active_;  ///< 1 for each entry of x that may be other than 0. Empty if all may.
  /// The preconditioner, which inverts the whole box's Laplacian for each component. If there are
  /// no solvers, the potentials' `inverse_diagonal` serves instead.
  std::vector<TransformSolver> solvers_;
};

}  // namespace divfree
