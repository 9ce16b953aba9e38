#pragma once

#include "divfree/operators/grid/grid_values.hpp"

// A wall between the points holds no value, so an input's flow through it shows only as an
// imbalance of the control volumes beside it. Removing that by the projection alone would leave a
// checkerboard. These steps first take it off the normal component, smoothly.

namespace divfree {

/// For the walls of a whole box, on centres of a stretched axis.
[[nodiscard]] std::vector<SpreadingStep> box_leak_spreading(const Domain& domain,
                                                            std::span<const AxisOperator> axes,
                                                            const CorrectionOptions& options);

/// For walls that cut cells, over the few cells beside them. Collective.
[[nodiscard]] std::vector<SpreadingStep> cut_leak_spreading(const GridValues& values,
                                                            const Discretisation& parts);

}  // namespace divfree
