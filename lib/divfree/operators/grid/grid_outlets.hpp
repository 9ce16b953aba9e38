#pragma once

#include "divfree/operators/grid/grid_values.hpp"

namespace divfree {

/// Lists the outlets on the open and the fixed sides, and files the pieces of those sides' fluxes
/// under them. `add_grid_balances` must have made the pieces. Collective.
///
/// The outlets of a side are numbered from 1, in the order of their centres' x, then y, then z. A
/// side with very many patches, as that of a porous medium, gets no outlets.
void add_grid_outlets(const GridValues& values, const Slab& states, Discretisation& out);

}  // namespace divfree
