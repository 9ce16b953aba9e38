#pragma once

// Between two walls, a uniform axis is often half of a periodic one whose values are mirrored at
// the walls. Cosines then diagonalise its stiffness and its mass.

#include <optional>
#include <vector>

#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// Where the values of an axis are mirrored.
enum class MirrorAt { end_points, half_a_step_beyond };

/// The mirror under which the axis is half of a periodic one, if there is any. This is judged by
/// the entries of the matrices, so it holds for every scheme.
[[nodiscard]] std::optional<MirrorAt> find_mirror(const AxisOperator& axis);

/// The diagonals of VᵀAV and VᵀMV for the stiffness A, the mass M and the mirror's cosines V.
struct CosineModes {
  std::vector<double> stiffness;
  std::vector<double> mass;
};

/// `place` must be what `find_mirror` has found for this axis.
[[nodiscard]] CosineModes cosine_modes(const AxisOperator& axis, MirrorAt place);

}  // namespace divfree
