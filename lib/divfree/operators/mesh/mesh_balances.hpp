#pragma once

#include "divfree/operators/mesh/mesh_values.hpp"

namespace divfree {

/// Fills in this rank's rows of a Discretisation: their divergence, volumes, neighbours, outflows
/// and integrals. Collective.
///
/// Let φᵢ be the hat function of node i. With values on nodes, row i is ∫ φᵢ div v for the linear
/// interpolant v. With values on cells it is −∫ ∇φᵢ · v, and the nodes on open or fixed sides have
/// no balance. Either integral is the flux out of the median-dual cell of node i. If the domain has
/// centres, φᵢ is a sum of hat functions, and v is linear in each cell, as CellFits explains.
void add_mesh_balances(const MeshValues& values, Discretisation& out);

}  // namespace divfree
