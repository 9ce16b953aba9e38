#pragma once

#include <string>

#include "divfree/check/counted_values.hpp"

namespace divfree {

/// How much of a field the balances reach. A value that counts is reached if it has an entry in
/// some row of D; the others are neither checked nor corrected. It holds only doubles, so that it
/// travels between ranks as such.
struct Reach {
  double counted = 0;
  double unreached = 0;
  /// The connected regions of nodes or cells in which no value is reached.
  double regions = 0;
  /// Unless those regions are only specks: the points of the largest, and one of them.
  Peak unchecked_region;

  /// Whether a divergence of zero would say anything about every part of the field.
  [[nodiscard]] bool is_enough() const {
    return unreached < counted && unchecked_region.value == 0;
  }
  /// If it is not enough: why, and what to do.
  [[nodiscard]] std::string shortfall() const;
  /// @throws Error unless it is enough.
  void require_enough() const;
};

/// A segmented image has a few stray voxels, which say nothing against the rest of it. So regions
/// are excused as specks if each has fewer points than a block 3 wide, and together they have under
/// a tenth of all. Collective.
[[nodiscard]] Reach find_reach(const Geometry& geometry, const Constraint& constraint);

/// For work that takes derivatives instead of balances: the points of the largest fluid region in
/// which all `values` are NaN, and one of them. Specks are excused likewise. Collective.
[[nodiscard]] Peak find_blank_region(const Geometry& geometry, const Slab& values);

/// "the region of 48 points at (0, 18, 0)"
[[nodiscard]] std::string name_region(const Peak& region);

}  // namespace divfree
