#pragma once

#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/geometry.hpp"
#include "divfree/operators/constraint.hpp"

namespace divfree {

/// 1 for each value that counts, and 0 for the others. Collective.
[[nodiscard]] Field counted_values(const Constraint& constraint);

}  // namespace divfree
