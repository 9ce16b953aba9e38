#pragma once

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// A cell with a wrong node reaches into the midst of other cells, which already close round that
/// node. Its faces there seem to be boundary, so it can be found from those.
/// @throws Error if there is such a cell.
void require_no_stray_cells(const MeshDomain& domain);

}  // namespace divfree
