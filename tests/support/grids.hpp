#pragma once

#include <ostream>
#include <vector>

#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree::test {

struct GridCase {
  Grid grid;
  Scheme scheme;
};
std::ostream& operator<<(std::ostream& out, const GridCase& one);

/// Returns a small grid. Together, the seeds cover every scheme, location, kind of side, end point,
/// stretching and axis order: they cycle through the schemes, and draw the rest at random.
GridCase random_case(int seed);

/// Random cases and problems are axisymmetric from this seed on.
inline constexpr int first_axisymmetric_seed = 21000;
/// Returns so many seeds of Cartesian cases, and then a third as many of axisymmetric ones.
std::vector<int> seeds(int count);

enum class Spacing { uniform, smooth, chebyshev };

/// Returns an axis whose sides are at 0 and 1.
Axis unit_axis(int direction, Index count, Location location, Side low, Side high,
               Spacing spacing = Spacing::uniform);
Grid unit_box(const std::vector<Index>& counts, Location location, Side side,
              Spacing spacing = Spacing::uniform);

}  // namespace divfree::test
