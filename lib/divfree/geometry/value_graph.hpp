#pragma once

#include <unordered_map>
#include <vector>

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// The places of a mesh's values, and the neighbours of each. Its first vertices are the values
/// that the domain holds. A fit may need more, and `reach` fetches those from other ranks.
class ValueGraph {
public:
  /// The domain must outlive it.
  explicit ValueGraph(const MeshDomain& domain);

  /// Makes it possible to add rings round each centre until there are `size` vertices. Collective.
  void reach(std::vector<Index> centres, std::size_t size);

  /// Adds the next whole ring of neighbours to a patch that starts with its centre. The first
  /// `inner` vertices have had theirs added, and that count is updated. Returns false if the patch
  /// cannot grow.
  bool add_ring(std::vector<Index>& patch, std::size_t& inner) const;

  [[nodiscard]] int dimension() const { return domain_.mesh.dimension; }
  /// The number of a vertex's value in the whole mesh.
  [[nodiscard]] Index number(Index vertex) const { return vertices_[vertex].number; }
  /// The step from one vertex to the nearest image of another.
  [[nodiscard]] Point offset(Index from, Index to) const {
    using namespace vector3;
    return domain_.mesh.wrap(vertices_[to].place - vertices_[from].place);
  }

private:
  struct Vertex {
    Index number;
    Point place;
    int owner;
  };

  void fetch_neighbours(const std::vector<Index>& vertices);
  /// Adds the vertex if it is new.
  Index find_or_add(const Vertex& vertex);

  const MeshDomain& domain_;
  std::vector<Vertex> vertices_;
  std::vector<std::vector<Index>> neighbours_;
  std::vector<bool> has_all_neighbours_;
  std::unordered_map<Index, Index> fetched_;  ///< The vertices that are not held, by their numbers.
  mutable std::vector<bool> is_in_patch_;     ///< All false between calls.
};

/// The held values that this rank owns.
[[nodiscard]] std::vector<Index> owned_values(const MeshDomain& domain);

}  // namespace divfree
