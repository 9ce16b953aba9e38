#pragma once

#include "divfree/domain/domain.hpp"
#include "divfree/domain/mesh_domain.hpp"
#include "divfree/operators/constraint.hpp"

namespace divfree {

/// Where a constraint's values sit: on a grid, with any obstacles, or else on a mesh.
struct ValuePlaces {
  const Domain* domain = nullptr;
  const Slab* states = nullptr;  ///< A CellState for each node or cell; null if all are fluid.
  const MeshDomain* mesh = nullptr;
};

/// 1 for each value that counts, and 0 for the others. Collective.
[[nodiscard]] Field counted_values(const Constraint& constraint);

}  // namespace divfree
