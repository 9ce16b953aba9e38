#pragma once

// A wall that lies between the points holds no value, so an input's flow through it shows only as
// an imbalance of the control volumes beside it. This is called a leak. Removing it by the
// projection alone would leave a checkerboard, so these steps first take it off smoothly.

#include <span>
#include <vector>

#include "divfree/geometry/domain.hpp"
#include "divfree/operators/correction_options.hpp"
#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/operators/spreading.hpp"

namespace divfree {

class GridValues;
struct Discretisation;

/// The steps for the walls of a whole box, which are needed at the centres of a stretched axis,
/// and for an axis of symmetry.
[[nodiscard]] std::vector<SpreadingStep> box_leak_spreading(const Domain& domain,
                                                            std::span<const AxisOperator> axes,
                                                            const CorrectionOptions& options);

/// The steps for walls that cut cells. They reach a few cells into the fluid. Collective.
[[nodiscard]] std::vector<SpreadingStep> cut_leak_spreading(const GridValues& values,
                                                            const Discretisation& parts);

}  // namespace divfree
