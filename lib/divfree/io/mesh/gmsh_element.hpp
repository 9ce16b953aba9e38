#pragma once

// This internal header translates Gmsh's types of element into VTK's.

#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

struct GmshElement {
  int vtk_type;
  int dimension;
  /// For each node in VTK's order, its index in Gmsh's order.
  std::vector<int> order;
};

/// @throws Error, naming the type, if it is not supported.
[[nodiscard]] const GmshElement& gmsh_element(Index type);

}  // namespace divfree
