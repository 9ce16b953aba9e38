#pragma once

#include <array>
#include <span>
#include <vector>

#include "divfree/geometry/domain.hpp"
#include "divfree/operators/correction_options.hpp"
#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/operators/spreading.hpp"

namespace divfree {

/// The steps that spread a mismatch from the sides of a whole box. The equation of spreading.hpp is
/// solved along each side's normal alone, where it has a closed form.
[[nodiscard]] std::vector<SpreadingStep> box_spreading(const Domain& domain,
                                                       std::span<const AxisOperator> axes,
                                                       const CorrectionOptions& options);

/// The solution of e = ℓ² e″ along an axis that is 1 on one side, as an n × 1 stencil with a row
/// for each value of the component. On the other side e is 0 if that side holds the component too,
/// and otherwise has no slope.
[[nodiscard]] Stencil decay_from_side(const Grid& grid, int component, int axis, int end,
                                      bool other_side_holds);

/// The stencil that replaces the chosen ends of a line of values by a linear extrapolation from the
/// next two values.
[[nodiscard]] Stencil continued_ends(const std::vector<double>& positions,
                                     std::array<bool, 2> ends);

}  // namespace divfree
