#include "divfree/geometry/stray_cells.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "divfree/base/disjoint_sets.hpp"
#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// If some of the simplices round a node close round it, returns one that is not joined to those.
std::optional<Index> find_stray(const MeshDomain& domain, Index node,
                                std::span<const Index> simplices) {
  // A face through the node is known by its other nodes, of which a 2-D one has only one.
  std::vector<std::pair<std::pair<Index, Index>, Index>> faces;
  for (Index k = 0; k < std::ssize(simplices); ++k) {
    std::array<Index, 4> others{};
    std::ranges::remove_copy(domain.corners(domain.simplices[simplices[k]]), others.begin(), node);
    for (int c = 0; c < domain.mesh.dimension; ++c) {
      const Index second = others.at(domain.mesh.dimension == 2 ? c : (c + 1) % 3);
      faces.emplace_back(std::minmax(others.at(c), second), k);
    }
  }
  std::ranges::sort(faces);
  DisjointSets fans(std::ssize(simplices));
  std::vector<Index> at_rim;
  for (std::size_t f = 0; f < faces.size(); ++f) {
    if (f + 1 < faces.size() && faces[f].first == faces[f + 1].first) {
      fans.join(faces[f].second, faces[f + 1].second);
      ++f;
    } else {
      at_rim.push_back(faces[f].second);
    }
  }
  std::vector<bool> is_open(simplices.size());
  for (const Index k : at_rim) is_open[fans.find(k)] = true;
  for (Index k = 0; k < std::ssize(simplices) && !at_rim.empty(); ++k) {
    if (!is_open[fans.find(k)]) return simplices[at_rim[0]];
  }
  return std::nullopt;
}

}  // namespace

void require_no_stray_cells(const MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  std::vector<bool> is_on_boundary(mesh.points.size());
  for (const BoundaryFace& face : domain.boundary) {
    for (const Index node : domain.corners(face)) is_on_boundary[node] = true;
  }
  const Lists simplices(std::ssize(mesh.points), [&](const auto& add) {
    for (Index s = 0; s < std::ssize(domain.simplices); ++s) {
      for (const Index node : domain.corners(domain.simplices[s])) {
        if (is_on_boundary[node] && domain.held_nodes().owns(node)) add(node, s);
      }
    }
  });
  for (Index node = 0; node < mesh.node_count(); ++node) {
    if (simplices[node].empty()) continue;
    if (const std::optional<Index> stray = find_stray(domain, node, simplices[node])) {
      refuse(
          "cell {} of the mesh overlaps others: it has node {}, which they already surround. Check "
          "that cell's nodes",
          mesh.cell_number(domain.simplices[*stray].cell), domain.held_nodes().number(node));
    }
  }
}

}  // namespace divfree
