#pragma once

#include <optional>
#include <vector>

#include "divfree/arrays/fourier.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// A basis V in which an axis's stiffness A and mass M are both diagonal.
class AxisModes {
public:
  /// Dense bases cost n³ to find, so longer axes are refused.
  static constexpr Index longest_dense_axis = 8192;

  explicit AxisModes(const AxisOperator& axis);

  /// Whether V is a fast transform, and not a dense matrix.
  [[nodiscard]] static bool has_sinusoids(const AxisOperator& axis);

  /// The diagonals of VᵀAV and VᵀMV. Null modes are exactly 0.
  [[nodiscard]] const std::vector<double>& stiffness() const { return stiffness_; }
  [[nodiscard]] const std::vector<double>& mass() const { return mass_; }

  void analyse(const Lines& lines) const;     ///< Multiplies by Vᵀ.
  void synthesise(const Lines& lines) const;  ///< Multiplies by V.

private:
  void use_fourier_modes(const AxisOperator& axis);
  void use_eigenvectors(const AxisOperator& axis);
  void multiply(const Lines& lines, bool transposed) const;

  std::vector<double> stiffness_;
  std::vector<double> mass_;
  std::optional<Sinusoids> sinusoids_;
  std::vector<double> vectors_;  ///< Column-major.
  mutable std::vector<double> product_;
};

}  // namespace divfree
