#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "divfree/check/pde/figures.hpp"

namespace divfree::pde {

/// How a component's values were rounded when they were stored.
struct Rounding {
  /// The spacing of the stored type's numbers near 1.
  double precision = std::numeric_limits<double>::epsilon();
  /// The physical value of a stored 0. A float is rounded in proportion to its distance from it.
  double offset = 0;
  /// For integers, the physical distance between two neighbours. It is 0 for floats.
  double step = 0;

  /// Integers that stand for values `step` apart. They are taken to be as precise as float16.
  [[nodiscard]] static Rounding of_integers(double step) {
    return {.precision = 0x1p-10, .step = step};
  }

  /// The largest rounding error of physical values in this extent: half a unit in the last place.
  [[nodiscard]] double bound(const Extent& extent) const {
    if (step > 0) return step / 2;
    const Extent stored{extent.low - offset, extent.high - offset};
    return (precision * stored.magnitude() +
            std::numeric_limits<double>::epsilon() * extent.magnitude()) /
           2;
  }
};

/// How exactly the numbers of a check were stored, which sets the part of the floors that is due to
/// rounding.
struct Storage {
  /// Each has an entry for every component, in the user's order. `field` then has one for each
  /// forcing.
  std::vector<Rounding> field, reference;
  /// The spacing near 1 of the coordinates' type, and of the times' type.
  double coordinate_precision = std::numeric_limits<double>::epsilon();
  double time_precision = std::numeric_limits<double>::epsilon();

  /// The coarsest precision of the field, its coordinates and its times.
  [[nodiscard]] double precision() const {
    return std::max({std::ranges::max(field, {}, &Rounding::precision).precision,
                     coordinate_precision, time_precision});
  }
};

}  // namespace divfree::pde
