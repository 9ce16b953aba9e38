#pragma once

#include <vector>

#include "support/grids.hpp"

namespace divfree::test {

/// Projects u by dense least squares, with matrices that are written out from the definitions of
/// the schemes. It shares no code with the library's operators. Fixed values keep the values that
/// they have in u, changed by the least amount that makes the problem solvable.
std::vector<double> dense_projection(const GridCase& grid_case, const std::vector<double>& u,
                                     const std::vector<double>& weight_factors = {});

}  // namespace divfree::test
