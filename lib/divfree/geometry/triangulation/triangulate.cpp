#include "divfree/geometry/triangulation/triangulate.hpp"

#include <algorithm>
#include <utility>

#include "divfree/base/error.hpp"
#include "divfree/geometry/triangulation/alpha_shape.hpp"
#include "divfree/geometry/triangulation/lattice_cells.hpp"

namespace divfree {
namespace {

/// Returns the sorted nodes of the face opposite a node, and whether that order points outwards.
std::pair<std::array<int, 4>, bool> oriented_face(const DelaunayCell& simplex, Index opposite) {
  std::array<int, 4> nodes = simplex.nodes;
  nodes[opposite] = -1;
  bool even = true;
  for (int k = 0; k < simplex.size; ++k) {
    for (int l = k; l > 0 && nodes[l] < nodes[l - 1]; --l) {
      std::swap(nodes[l], nodes[l - 1]);
      even = !even;
    }
  }
  return {nodes, even};
}

/// Whether every two neighbouring simplices lie on opposite sides of a shared face. Rounding in
/// Qhull can break that.
bool conforms(const std::vector<DelaunayCell>& simplices, const std::vector<bool>& kept) {
  for (int i = 0; i < std::ssize(simplices); ++i) {
    for (int k = 0; k < simplices[i].size && kept[i]; ++k) {
      const int j = simplices[i].neighbours[k];
      if (j < i || !kept[j]) continue;
      const auto& back = simplices[j].neighbours;
      const auto found = std::ranges::find(back, i);
      if (found == back.end()) return false;
      const auto ours = oriented_face(simplices[i], k);
      const auto theirs = oriented_face(simplices[j], found - back.begin());
      if (ours.first != theirs.first || ours.second == theirs.second) return false;
    }
  }
  return true;
}

Mesh simplex_cells(const Cloud& cloud) {
  const CellType type = cloud.dimension == 2 ? CellType::triangle : CellType::tetrahedron;
  // The smallest jitter is tried first, because it preserves thin boundary layers. In 3-D it starts
  // larger, since Qhull would otherwise merge many facets.
  for (const double jitter : {cloud.dimension == 2 ? 1e-10 : 2e-8, 1e-7, 1e-6}) {
    const std::vector<DelaunayCell> simplices = delaunay(cloud, jitter * cloud.length);
    const std::vector<bool> kept = alpha_shape(cloud, simplices);
    if (!conforms(simplices, kept)) continue;
    Mesh mesh{.triangulated = true};
    for (Index i = 0; i < std::ssize(simplices); ++i) {
      std::array<Index, 4> nodes{};
      std::ranges::copy(simplices[i].nodes, nodes.begin());
      if (kept[i]) mesh.add_cell(type, std::span(nodes).first(simplices[i].size));
    }
    if (mesh.cell_count() > 0) return mesh;
  }
  refuse("the points are too nearly flat or too crowded to be joined. Give a mesh with its cells");
}

}  // namespace

Mesh triangulate(int dimension, std::vector<Point> points) {
  const Cloud cloud(dimension, points);
  std::optional<Mesh> lattice = lattice_cells(cloud);
  Mesh mesh = lattice ? std::move(*lattice) : simplex_cells(cloud);
  for (Index& node : mesh.nodes) node = cloud.origins[node];
  mesh.dimension = dimension;
  mesh.points = std::move(points);
  return mesh;
}

}  // namespace divfree
