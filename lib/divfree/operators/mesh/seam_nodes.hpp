#pragma once

#include <map>

#include "divfree/geometry/mesh.hpp"

namespace divfree {

/// Where a body-fitted grid closes on itself, each node on the seam is stored twice. The cells use
/// only the original. This looks up the pairs of Mesh::twins in either direction.
class SeamNodes {
public:
  /// The mesh must outlive it.
  explicit SeamNodes(const Mesh& mesh) : copies_(mesh.twins) {
    for (const auto& [node, copy] : copies_) originals_[copy] = node;
  }

  /// The node of which this one is a copy, or else the node itself.
  [[nodiscard]] Index original(Index node) const {
    const auto found = originals_.find(node);
    return found == originals_.end() ? node : found->second;
  }
  /// The other node of a pair, or the node itself if it is not on a seam.
  [[nodiscard]] Index twin(Index node) const {
    const auto found = copies_.find(node);
    return found == copies_.end() ? original(node) : found->second;
  }

private:
  const std::map<Index, Index>& copies_;
  std::map<Index, Index> originals_;
};

}  // namespace divfree
