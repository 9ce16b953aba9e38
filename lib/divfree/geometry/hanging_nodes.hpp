#pragma once

#include <span>

#include "divfree/geometry/contacts.hpp"

namespace divfree {

/// A node hangs if it is a corner of small cells, and lies on an edge or a face of a larger one.
/// Wherever the covers of a contact tile its face, this gives them to that face's cell in its
/// place, and puts their nodes into every edge that they lie on. The cells that gain nodes become
/// polygons or polyhedra. Returns their number.
[[nodiscard]] Index adopt_hanging_nodes(Mesh& mesh, std::span<const Contact> contacts);

}  // namespace divfree
