#pragma once

#include "divfree/arrays/field_sums.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {

/// Subtracts from the values their mean under the volumes. Collective.
inline void remove_mean(Slab& values, const Slab& volumes) {
  const double mean = dot(values, volumes) / sum_of(volumes);
  for (double& value : values.values()) value -= mean;
}

}  // namespace divfree
