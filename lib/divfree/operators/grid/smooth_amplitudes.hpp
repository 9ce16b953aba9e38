#pragma once

#include <span>
#include <vector>

#include "divfree/geometry/domain.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// LaplacianStructure::smooth_amplitudes for this rank's rows of a grid.
///
/// They are 1, except beside an open side under central2. The checkerboard that Dᵀ takes to zero
/// fades there: at a smooth end on centres, it starts as (1, −4, 7, −8, 8, ...) / 8. Multigrid that
/// did not know this would need four times as many iterations.
[[nodiscard]] std::vector<double> smooth_amplitudes(const Domain& domain,
                                                    std::span<const AxisOperator> axes);

}  // namespace divfree
