#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "divfree/arrays/stencil.hpp"
#include "divfree/geometry/axis.hpp"

namespace divfree {

/// What a scheme does along one axis. On a box, D and W are tensor products of these.
///
/// A row is a control volume. The component that points along the axis is called normal, and the
/// others tangential. Component c adds to the flux balance
///     `difference` along axis c  ⊗  `area` along every other axis,
/// and its weights are `normal_weights` along c ⊗ `tangential_weights` along the others.
struct AxisOperator {
  /// One of the two sides at which the axis ends.
  struct End {
    /// The 1 × n stencil that gives the normal component on the side, as the balances count it. It
    /// has no entries if the scheme takes that component to be 0.
    Stencil value;
    /// Whether the side holds `value`, and whether it holds the last tangential values.
    bool holds_normal = false;
    bool holds_tangential = false;
    /// The flux through the side is `value` times this, which is 1 unless the axis is curved.
    double girth = 1;
    /// Whether the last values lie on a pole; see Poles.
    bool is_pole_row = false;

    [[nodiscard]] bool holds(bool normal) const { return normal ? holds_normal : holds_tangential; }
  };

  /// Takes the normal component to each row's outflow less its inflow, per unit area.
  Stencil difference;
  /// Takes a tangential component to its integral across each row.
  Stencil area;
  /// The same for a scalar, if that differs. Along a latitude it does, since the faces that an
  /// eastward wind crosses do not shrink towards the poles.
  std::optional<Stencil> volume;
  std::vector<double> normal_weights;
  std::vector<double> tangential_weights;
  std::array<End, 2> ends;
  /// Along a curved axis, the flux of each normal value per unit of it. Empty on other axes.
  std::vector<double> girths;
  /// If these are given, the flux between points i and i + 1 is their mean times entry i instead.
  std::vector<double> edge_girths;

  /// Whether `difference` is followed by the Fourier derivative, which no stencil can express.
  bool spectral = false;
  /// The number of points that a central difference takes on each side. It is 0 for other schemes,
  /// and on a periodic axis.
  Index central_reach = 0;
  /// Whether the rows sit on the edges between cells, so that `area` averages two cells.
  bool balances_corners = false;
  /// Whether the axis is periodic and uniform, so that Fourier modes diagonalise the operator.
  bool circulant = false;
  /// Whether the last stored value of the component is a copy of the first.
  bool normal_repeats = false;
  bool tangential_repeats = false;

  std::vector<double> row_positions;
  std::vector<double> row_steps;  ///< The local spacing h at each row.
  /// These take the rows and the normal component to the nodes or cell centres, for display.
  Stencil rows_to_points;
  Stencil normal_to_points;

  /// The null space of `stiffness` follows from the structure. It has the constants if no side is
  /// open, and for central differences it may have one checkerboard.
  bool has_constant_mode = false;
  std::vector<double> checkerboard;
  /// The only null vector of `mass`, or empty if that has none.
  std::vector<double> mass_checkerboard;
  /// At a pole, the Laplacian depends on the wavenumber along the other axis. These then stand in
  /// for this operator, for the wavenumbers from 0 on. The last serves all higher ones, except that
  /// the first also serves the Nyquist mode.
  std::vector<AxisOperator> waves;

  [[nodiscard]] Index rows() const { return area.rows(); }
  [[nodiscard]] bool has_pole_row() const { return ends[0].is_pole_row || ends[1].is_pole_row; }
  /// Takes a scalar to its integral across each row.
  [[nodiscard]] const Stencil& integral() const { return volume ? *volume : area; }
  /// 1 / the width of each row.
  [[nodiscard]] std::vector<double> inverse_row_widths() const;
  /// The null vectors of `stiffness`. The constant, if it is one, comes first.
  [[nodiscard]] std::vector<std::vector<double>> stiffness_null_space() const;

  /// W⁻¹ for the normal component, or for a tangential one.
  [[nodiscard]] Stencil inverse_weights(bool normal) const;
  /// The same, restricted to changes that leave the held values alone.
  [[nodiscard]] Stencil free_inverse_weights(bool normal) const;
  /// The factors of the Laplacian, which is Σ_c (`stiffness` along c ⊗ `mass` along the others).
  [[nodiscard]] Stencil stiffness() const;
  [[nodiscard]] Stencil mass() const;
};

[[nodiscard]] bool any_spectral(std::span<const AxisOperator> axes);

/// Every way to choose one null vector of each axis's stiffness. The outer product of each choice
/// is a null vector of the Laplacian, and these are the only ones that fixed values can contradict.
[[nodiscard]] std::vector<std::vector<std::vector<double>>> null_vector_factors(
    std::span<const AxisOperator> axes);

/// The 1 × size stencil that picks the first entry if `end` is 0, and the last if it is 1.
[[nodiscard]] Stencil end_entry(Index size, int end);

/// The change of least weighted norm that raises a 1 × n functional by one, as an n × 1 stencil.
[[nodiscard]] Stencil least_lift(const Stencil& functional, const std::vector<double>& weights);

/// The vector (1, −1, 1, ...).
[[nodiscard]] std::vector<double> alternating(Index size);

}  // namespace divfree
