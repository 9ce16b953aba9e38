#pragma once

#include "divfree/operators/grid/grid_values.hpp"

namespace divfree {

/// The steps that spread a mismatch from the sides of a box that has obstacles. Spreading along the
/// normals alone would leave a jump at the edge of each obstacle's shadow. So these solve
/// (1 − Σₐ ℓₐ² ∂ₐ²) e = 0 by finite differences, with e = 0 on the obstacles. Collective.
[[nodiscard]] std::vector<SpreadingStep> obstacle_spreading(const GridValues& values,
                                                            const CorrectionOptions& options);

}  // namespace divfree
