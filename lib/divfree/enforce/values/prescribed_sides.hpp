#pragma once

#include <optional>
#include <vector>

#include "divfree/geometry/geometry.hpp"

// Where boundary values apply, both when they are enforced and when they are checked. They apply
// to the sides that are fixed, and to the edge of a mask if that is fixed. If nothing is fixed,
// they apply to every side that is not periodic. An axis of symmetry or a pole is no side.

namespace divfree {

/// Whether boundary values apply to one side of a grid's axis.
[[nodiscard]] bool is_prescribed(const ResolvedGeometry& geometry, const Axis& axis, int end);
/// Whether they apply anywhere. They do unless every axis is periodic and no mask is fixed.
[[nodiscard]] bool has_side_for_values(const ResolvedGeometry& geometry);

/// Returns 1 at the points that count and have a neighbour outside the mask, and otherwise 0.
/// Returns nothing unless the mask's edge is fixed. Collective.
[[nodiscard]] std::optional<Slab> prescribed_mask_edge(const Geometry& geometry);

/// For each of a mesh's sides, and for each of its nodes, whether boundary values apply to it.
[[nodiscard]] std::vector<bool> prescribed_sides(const MeshDomain& mesh);
[[nodiscard]] std::vector<bool> prescribed_nodes(const MeshDomain& mesh);

}  // namespace divfree
