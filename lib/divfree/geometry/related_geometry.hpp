#pragma once

#include "divfree/geometry/geometry.hpp"

// Geometries that are made from another one, and share its points.

namespace divfree {

/// The same geometry for a first look at the data. A Geometry that is made from it leaves the mesh
/// with its source, so that the next one need not read it again.
[[nodiscard]] ResolvedGeometry for_first_look(ResolvedGeometry geometry);

/// The same mesh with its values on the cells. A grid comes back as it is.
[[nodiscard]] ResolvedGeometry with_mesh_values_on_cells(ResolvedGeometry geometry);

/// The same geometry without its mask and solid, so that every point counts.
[[nodiscard]] ResolvedGeometry without_obstacles(ResolvedGeometry geometry);

/// Makes the Geometry of `related` from the mesh that `source` still holds, if it is a mesh,
/// instead of reading that again. The two may differ in where values sit. Collective.
[[nodiscard]] Geometry make_related_geometry(const Geometry& source, ResolvedGeometry related);

/// Whether any side prescribes its flux: a wall, or a fixed side.
[[nodiscard]] bool has_closed_side(const ResolvedGeometry& geometry);

/// The same geometry with its closed sides open, and without obstacles. Collective.
[[nodiscard]] Geometry with_open_sides(const Geometry& geometry);

}  // namespace divfree
