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

/// Extends the hash of a sequence by one number. Every bit of the result depends on all of theirs.
[[nodiscard]] constexpr std::uint64_t extend_hash(std::uint64_t hash, std::uint64_t number) {
  constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;  // 2⁶⁴ divided by the golden ratio.
  hash += number + 1;
  for (int round = 0; round < 2; ++round) hash = (hash ^ hash >> 32) * odd;
  return hash ^ hash >> 32;
}

}  // namespace divfree
