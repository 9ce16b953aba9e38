#pragma once

#include <optional>

#include "divfree/geometry/mesh.hpp"
#include "divfree/geometry/triangulation/cloud.hpp"

namespace divfree {

/// If the cloud is a solid part of a rectilinear lattice, returns a mesh of the lattice cells that
/// have all their corners. In 2-D, a cell with three corners becomes a triangle. The mesh has no
/// points of its own: its nodes are indices into the cloud.
[[nodiscard]] std::optional<Mesh> lattice_cells(const Cloud& cloud);

/// Whether the cloud is a lattice from which points are missing here and there.
[[nodiscard]] bool is_thinned_lattice(const Cloud& cloud);

}  // namespace divfree
