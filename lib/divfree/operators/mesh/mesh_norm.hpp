#pragma once

// Internal: Norm::points on a mesh.

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// W / V for each of this rank's nodes or cells. Collective.
[[nodiscard]] std::vector<double> point_norm_factors(const Comm& comm, const MeshDomain& domain);

}  // namespace divfree
