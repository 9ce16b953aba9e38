#pragma once

#include <vector>

#include "divfree/operators/grid/grid_values.hpp"

namespace divfree {

/// Fills in this rank's rows of a Discretisation: their divergence, volumes, neighbours and
/// outflows, and the list of sides.
///
/// Without obstacles, and for scheme box on a staircase, the divergence is the tensor product of
/// the 1-D operators. Otherwise the faces of each fluid cell are taken one by one. CutCells
/// supplies the rows that a wall cuts, with fits of the given degree.
///
/// With cut cells, it returns each row's volume over the volume that its fluid cells would have if
/// they were whole. Otherwise it returns nothing.
[[nodiscard]] std::vector<double> add_grid_balances(const GridValues& values, int fit_degree,
                                                    Discretisation& out);

}  // namespace divfree
