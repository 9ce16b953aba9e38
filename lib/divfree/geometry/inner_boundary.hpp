#pragma once

#include <functional>
#include <string>
#include <vector>

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// Makes neighbours of cells that touch without sharing a face: across a cut, whose nodes are
/// stored twice, and at hanging nodes. Faces that the user has made a thin wall stay apart.
/// `refresh` must find the domain's simplices, boundary and sides anew, and is called after each
/// change to its mesh. Returns what the user should know.
/// @throws Error if cells touch in a way that cannot be joined.
[[nodiscard]] std::vector<std::string> close_inner_boundary(MeshDomain& domain,
                                                            const std::function<void()>& refresh);

}  // namespace divfree
