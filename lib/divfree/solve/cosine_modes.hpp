#pragma once

#include <optional>
#include <vector>

#include "divfree/arrays/fourier.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

// Between two walls, a uniform axis is often half of a periodic one whose values are mirrored.
// Cosines then diagonalise its stiffness and its mass.

namespace divfree {

/// As in AxisModes.
struct CosineModes {
  Sinusoids basis;
  std::vector<double> stiffness;
  std::vector<double> mass;
};

/// Judged by the matrices' entries, so it holds for any scheme.
[[nodiscard]] bool has_cosine_modes(const AxisOperator& axis);
[[nodiscard]] std::optional<CosineModes> cosine_modes(const AxisOperator& axis);

}  // namespace divfree
