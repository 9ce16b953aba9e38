#pragma once

#include <vector>

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// How the periodic sides of a mesh map onto each other.
struct Periodicity {
  std::vector<Period> periods;
  std::map<Index, Index> images;  ///< As in Mesh.
};

/// Pairs each periodic side with another that it matches, node for node, after a translation. Also
/// moves those nodes, by no more than their rounding, so that they match exactly. The mesh must
/// then be split again, which cuts the faces of both sides alike.
/// @throws Error if a periodic side has no such partner.
[[nodiscard]] Periodicity match_periodic_sides(MeshDomain& domain);

/// Makes the simplices and the faces use original nodes only, and moves the periodic faces out of
/// the boundary.
/// @throws Error if the faces do not pair up, or if a cell is too large for the period.
void join_periodic_sides(MeshDomain& domain, Periodicity periodicity);

}  // namespace divfree
