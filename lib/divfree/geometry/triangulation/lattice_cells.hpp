#pragma once

#include <optional>

#include "divfree/geometry/mesh.hpp"
#include "divfree/geometry/triangulation/cloud.hpp"

namespace divfree {

/// The cells, without points, of a cloud that is a solid part of a rectilinear lattice: those with
/// all their corners, and in 2-D the triangles of those with three. Nodes count in the cloud.
[[nodiscard]] std::optional<Mesh> lattice_cells(const Cloud& cloud);

/// Whether the cloud is a lattice from which points are missing here and there.
[[nodiscard]] bool is_thinned_lattice(const Cloud& cloud);

}  // namespace divfree
