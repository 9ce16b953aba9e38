#pragma once

#include <cstdint>

#include "divfree/base/index.hpp"

namespace divfree {

enum class Centre { node, cell };

/// What is kept of a mesh to tell it from others.
struct MeshOutline {
  Index nodes = 0;
  Index cells = 0;
  /// Hashes of the nodes' positions, and of the set of nodes of each cell in turn.
  std::uint64_t positions = 0;
  std::uint64_t numbering = 0;

  [[nodiscard]] Index rows(Centre centre) const { return centre == Centre::node ? nodes : cells; }
  bool operator==(const MeshOutline&) const = default;
};

}  // namespace divfree
