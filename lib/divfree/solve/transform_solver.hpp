#pragma once

#include <optional>
#include <span>
#include <vector>

#include "divfree/solve/axis_modes.hpp"
#include "divfree/solve/banded_lines.hpp"
#include "divfree/solve/circulant_lines.hpp"

namespace divfree {

/// The direct solver of a whole box. With each axis's stiffness A and mass M, it solves
///     Σ_c (A along c ⊗ M along the other axes) λ = b,
/// and leaves the null modes out.
///
/// Every axis but one is transformed to its own modes; see AxisModes. The remaining one is called
/// the line axis. Each line along it then has its own system (p A + q M) x = b, which is solved in
/// Fourier modes or as a banded matrix.
class TransformSolver {
public:
  /// Solving along the distributed axis saves two transposes, which outweighs the cost of a dense
  /// basis on another axis of up to this many points.
  static constexpr Index short_axis = 512;

  /// @throws Error if more than one axis is too long for a dense basis.
  explicit TransformSolver(std::span<const AxisOperator> axes);

  /// The most memory that finding the bases takes on each rank, leaving out the short axes.
  [[nodiscard]] static double dense_basis_bytes(std::span<const AxisOperator> axes);

  /// Sets `values` to λ. `b` is this rank's part of the right-hand side, and may be the memory of
  /// `values` itself. Collective.
  void solve(std::span<const double> b, Slab& values) const;

private:
  void solve_banded(const Lines& lines) const;

  int line_axis_ = 0;
  std::vector<std::optional<AxisModes>> modes_;  ///< The line axis has none here.
  /// One for each of the line axis's `waves`, or else for that axis itself. It is empty if the
  /// line axis has Fourier modes.
  std::vector<BandedLines> banded_;
  std::optional<CirculantLines> circulant_;
  /// The coefficients p and q of each line.
  std::vector<double> p_{1};
  std::vector<double> q_{0};
  mutable LineSweep sweep_;
};

}  // namespace divfree
