#pragma once

// Makes a MeshDomain that ranks share, as mesh_part.hpp describes. Every function is collective.

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// Gives the cells of a portion their numbers in the whole mesh, and returns how many that has.
Index number_cells(const Comm& comm, Mesh& portion);

/// Makes this rank's part of a domain from its numbered portion. The other arguments are
/// MeshDomain's.
[[nodiscard]] MeshDomain share_mesh(const Comm& comm, Mesh portion, Location location,
                                    const Shape& shape, const std::map<std::string, Side>& kinds);

/// Makes this rank's part of a domain that every rank has whole.
[[nodiscard]] MeshDomain share_mesh(const Comm& comm, const MeshDomain& whole);

/// Returns the domain itself if the ranks share it already, or if there is only one. Call it inside
/// `fail_together_in_steps`.
[[nodiscard]] std::shared_ptr<const MeshDomain> shared_among(
    const Comm& comm, std::shared_ptr<const MeshDomain> domain);

/// This rank's even portion of a domain, whole or shared, with the nodes where the user put them.
[[nodiscard]] Mesh even_portion(const Comm& comm, const MeshDomain& domain);

}  // namespace divfree
