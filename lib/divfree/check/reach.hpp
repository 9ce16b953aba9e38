#pragma once

#include <string>

#include "divfree/check/counted_values.hpp"
#include "divfree/check/named_figures.hpp"

namespace divfree {

/// How much of a field the balances reach. A value that counts is reached if it has an entry in
/// some row of D; the others are neither checked nor corrected.
struct Reach {
  /// The number of values that count, and the number of those that are not reached.
  double counted = 0;
  double unreached = 0;
  /// The number of connected regions of nodes or cells in which no value is reached.
  double regions = 0;
  /// The number of points in the largest of those regions, and the place of one of them. The number
  /// is 0 if the regions are only specks.
  Peak unchecked_region;

  /// Whether a divergence of zero would say something about every part of the field.
  [[nodiscard]] bool is_enough() const {
    return unreached < counted && unchecked_region.value == 0;
  }
  /// Says why a reach is not enough, and what to do about it.
  [[nodiscard]] std::string shortfall() const;
  /// @throws Error unless it is enough.
  void require_enough() const;
};

/// A segmented image has a few stray voxels, which say nothing against the rest of it. So unreached
/// regions are excused as specks if each has fewer points than a block 3 wide, and together they
/// have under a tenth of all points. Collective.
[[nodiscard]] Reach find_reach(const Geometry& geometry, const Constraint& constraint);

/// The reach with more unreached values, with the larger number of regions. It sums up two frames.
[[nodiscard]] Reach worse_reach(const Reach& first, const Reach& second);
/// Adds the figures whose keys start with "unreached".
void add_reach(NamedFigures& figures, const Reach& reach);

/// The like of `unchecked_region` for work that takes derivatives instead of balances. It is the
/// largest fluid region in which all `values` are NaN, unless all such are specks. Collective.
[[nodiscard]] Peak find_blank_region(const Geometry& geometry, const Slab& values);

/// Words for a region, such as "the region of 48 points at (0, 18, 0)".
[[nodiscard]] std::string name_region(const Peak& region);

}  // namespace divfree
