#pragma once

#include <array>
#include <vector>

#include "divfree/arrays/stencil.hpp"
#include "divfree/geometry/axis.hpp"

namespace divfree {

/// What a scheme does along one axis. On a box, everything is a tensor product of these.
///
/// Rows are control volumes. Component c adds to the flux balance
///     `difference` along axis c  ⊗  `area` along every other axis,
/// and its weights are `normal_weights` along c ⊗ `tangential_weights` along the others.
struct AxisOperator {
  struct End {
    /// 1 × n: the normal component on the side, as the balances count it. Empty where it is 0 by
    /// definition.
    Stencil value;
    bool holds_normal = false;
    bool holds_tangential = false;

    [[nodiscard]] bool holds(bool normal) const { return normal ? holds_normal : holds_tangential; }
  };

  Stencil difference;
  Stencil area;
  std::vector<double> normal_weights;
  std::vector<double> tangential_weights;
  std::array<End, 2> ends;

  /// `difference` is followed by the Fourier derivative, which no stencil can express.
  bool spectral = false;
  /// How many points on each side a central difference takes; 0 for other schemes and on a periodic
  /// axis.
  Index central_reach = 0;
  /// The rows sit on the edges between cells, and `area` averages those cells.
  bool balances_corners = false;
  /// Periodic and uniform, so that Fourier modes diagonalise it.
  bool circulant = false;
  /// The last stored value is the first one again.
  bool normal_repeats = false;
  bool tangential_repeats = false;

  std::vector<double> row_positions;
  std::vector<double> row_steps;  ///< The local spacing h.
  /// To the nodes or the cell centres, for display.
  Stencil rows_to_points;
  Stencil normal_to_points;

  /// The null space of `stiffness` is known from the structure: constants if no side is open, and
  /// for central differences one checkerboard. That of `mass` is a checkerboard or nothing.
  bool has_constant_mode = false;
  std::vector<double> checkerboard;
  std::vector<double> mass_checkerboard;

  [[nodiscard]] Index rows() const { return area.rows(); }
  /// The constant comes first.
  [[nodiscard]] std::vector<std::vector<double>> stiffness_null_space() const;

  /// W⁻¹, and W⁻¹ restricted to changes that leave the held values alone.
  [[nodiscard]] Stencil inverse_weights(bool normal) const;
  [[nodiscard]] Stencil free_inverse_weights(bool normal) const;
  /// The factors of D W⁻¹ Dᵀ = Σ_c (`stiffness` along c ⊗ `mass` along the others).
  [[nodiscard]] Stencil stiffness() const;
  [[nodiscard]] Stencil mass() const;
};

/// Every choice of one null vector of each axis's stiffness. Their outer products are null vectors
/// of the Laplacian, and the only ones that fixed values can contradict.
[[nodiscard]] std::vector<std::vector<std::vector<double>>> null_vector_factors(
    std::span<const AxisOperator> axes);

/// 1 × size: picks the first or the last entry.
[[nodiscard]] Stencil end_entry(Index size, int end);

/// size × 1: the change of least weighted norm that raises `functional` by one.
[[nodiscard]] Stencil least_lift(const Stencil& functional, const std::vector<double>& weights);

/// (1, −1, 1, ...)
[[nodiscard]] std::vector<double> alternating(Index size);

}  // namespace divfree
