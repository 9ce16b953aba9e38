#pragma once

#include <optional>
#include <span>
#include <vector>

#include "divfree/solve/axis_modes.hpp"
#include "divfree/solve/banded_lines.hpp"

namespace divfree {

/// Solves Σ_c (A along c ⊗ M along the others) λ = b directly, leaving out the null modes.
///
/// All axes but one go to their own modes. That leaves one system (p A + q M) for each line of the
/// last, which is diagonal in Fourier modes or else banded.
class TransformSolver {
public:
  /// Solving along the distributed axis saves two transposes, which outweighs the cost of a dense
  /// basis on another axis of up to this many points.
  static constexpr Index short_axis = 512;

  /// @throws Error if more than one axis is too long for a dense basis.
  explicit TransformSolver(std::span<const AxisOperator> axes);

  /// The axis that is solved along. Throws as the constructor does, at no cost.
  [[nodiscard]] static int line_axis(std::span<const AxisOperator> axes);

  /// The most memory that finding the bases takes on each rank, leaving out the short axes.
  [[nodiscard]] static double dense_basis_bytes(std::span<const AxisOperator> axes);

  /// Sets `values` to λ. b is this rank's part, and may be their own memory. Collective.
  void solve(std::span<const double> b, Slab& values) const;

private:
  void solve_lines(const Lines& lines) const;

  int line_axis_;
  std::vector<std::optional<AxisModes>> modes_;
  std::optional<BandedLines> banded_;
  std::vector<double> p_{1};
  std::vector<double> q_{0};
  mutable LineSweep sweep_;
};

}  // namespace divfree
