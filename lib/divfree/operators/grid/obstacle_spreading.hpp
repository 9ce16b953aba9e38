#pragma once

#include "divfree/operators/grid/grid_values.hpp"

namespace divfree {

/// Spreading along the normals would leave a jump at the edge of each obstacle's shadow. So this
/// solves (1 − Σₐ ℓₐ² ∂ₐ²) e = 0 by differences, with e = 0 on the obstacles. Collective.
[[nodiscard]] std::vector<SpreadingStep> obstacle_spreading(const GridValues& values,
                                                            const CorrectionOptions& options);

}  // namespace divfree
