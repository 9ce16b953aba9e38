#pragma once

#include "divfree/operators/constraint.hpp"
#include "divfree/operators/potentials.hpp"
#include "divfree/solve/transform_solver.hpp"

namespace divfree {

/// NaN on the values that do not count and, for collocated ones, on those that share a face with
/// them. Collective.
[[nodiscard]] Field blocked_values(const Grid& grid, const Constraint& constraint);

/// Finds potentials among those that `expand` spans, by conjugate gradients. On a whole box that
/// takes one step. Every function is collective.
class CurlFit {
public:
  /// The constraint supplies the weights; it and the potentials must outlive this.
  /// No curl may reach the values that are NaN in `blocked`, if that is given.
  CurlFit(const Potentials& potentials, const Constraint& constraint,
          const Field* blocked = nullptr);

  /// The potential of least norm among those whose curl is nearest to u, which must be finite.
  /// @throws Error if the iteration does not converge.
  [[nodiscard]] Field nearest(const Field& u) const;
  /// In 2-D, ψ with −∇²ψ = ω, less any part of ω that no periodic flow has.
  [[nodiscard]] Field from_vorticity(const Field& vorticity) const;

private:
  [[nodiscard]] Field precondition(const Field& residual) const;
  /// `energy` is the square of a norm that the error is relative to.
  [[nodiscard]] Field solve(Field residual, double energy) const;

  const Potentials& potentials_;
  const Constraint& constraint_;
  Field active_;  ///< 1 for the coefficients in use, or empty for all.
  std::vector<TransformSolver> solvers_;
};

}  // namespace divfree
