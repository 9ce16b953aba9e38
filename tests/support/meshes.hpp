#pragma once

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree::test {

/// The unit square or cube in n cells along each axis, cut into cells of a type. Inner nodes move
/// by up to `jitter` steps, and nodes are shuffled. Pyramids are mixed with hexahedra.
Mesh box_mesh(CellType type, Index n, double jitter, int seed);

MeshDomain mesh_domain(const Mesh& mesh, Location location,
                       const std::map<std::string, Side>& kinds);

/// A field with each value taken at its own position.
Field sample(const Comm& comm, const MeshDomain& domain,
             const std::function<double(int, const Point&)>& formula);

}  // namespace divfree::test
