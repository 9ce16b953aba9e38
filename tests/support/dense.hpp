#pragma once

#include <vector>

#include "support/grids.hpp"

namespace divfree::test {

/// The projection by dense least squares, from matrices that are written out anew from the
/// definitions of the schemes. It shares no code with the library's operators.
/// Fixed values are those of u, changed by the least amount that makes them solvable.
std::vector<double> dense_projection(const GridCase& one, const std::vector<double>& u,
                                     const std::vector<double>& weight_factors = {});

}  // namespace divfree::test
