#pragma once

#include <vector>

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// The factor W / V of Norm::points, for each of this rank's nodes or cells. On the nodes of an
/// axisymmetric mesh the components differ, and their factors follow one another. Collective.
[[nodiscard]] std::vector<double> point_norm_factors(const MeshDomain& domain);

}  // namespace divfree
