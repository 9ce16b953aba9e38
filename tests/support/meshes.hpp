#pragma once

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree::test {

/// Returns the unit square or cube with n steps along each axis, cut into cells of one type. Inner
/// nodes move by up to `jitter` steps, and the nodes are shuffled. Pyramids are mixed with
/// hexahedra.
Mesh box_mesh(CellType type, Index n, double jitter, int seed);

MeshDomain mesh_domain(const Mesh& mesh, Location location,
                       const std::map<std::string, Side>& kinds);

/// Returns a field whose values are formula(component, the value's position).
Field sample(const Comm& comm, const MeshDomain& domain,
             const std::function<double(int, const Point&)>& formula);

}  // namespace divfree::test
