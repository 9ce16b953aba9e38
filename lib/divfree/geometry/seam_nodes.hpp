#pragma once

#include <map>
#include <vector>

#include "divfree/geometry/mesh.hpp"

namespace divfree {

/// A node on a seam is stored several times: on both sides of a cut, or on each of the periodic
/// sides that it lies on. The simplices use only the original. This finds its copies.
class SeamNodes {
public:
  /// The mesh must outlive it.
  explicit SeamNodes(const Mesh& mesh) : mesh_(mesh) {
    for (const auto* pairs : {&mesh.copies, &mesh.images}) {
      for (const auto& [copy, node] : *pairs) copies_[mesh.original(node)].push_back(copy);
    }
  }

  [[nodiscard]] bool contains(Index node) const { return copies_.contains(mesh_.original(node)); }

  /// Calls visit(copy, share) for each copy of a node, the original among them. The shares are
  /// equal, and add up to 1.
  template <class Visit>
  void for_each_copy(Index node, const Visit& visit) const {
    const auto found = copies_.find(mesh_.original(node));
    if (found == copies_.end()) return visit(node, 1.0);
    const double share = 1 / static_cast<double>(found->second.size() + 1);
    visit(found->first, share);
    for (const Index copy : found->second) visit(copy, share);
  }

private:
  const Mesh& mesh_;
  std::map<Index, std::vector<Index>> copies_;
};

}  // namespace divfree
