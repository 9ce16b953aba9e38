#pragma once

// What the sides of a mesh ask of its nodes, and the control volumes that result.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/operators/mesh/cell_fits.hpp"

namespace divfree {

/// A list of items for each of the keys 0, 1, 2 and so on, in compressed storage.
class Lists {
public:
  /// `enumerate` must call its argument with every (key, item). It is run twice: to count, and then
  /// to fill.
  Lists(Index keys, const std::function<void(const std::function<void(Index, Index)>&)>& enumerate);
  [[nodiscard]] std::span<const Index> operator[](Index key) const {
    return {items_.data() + starts_[key], items_.data() + starts_[key + 1]};
  }

private:
  std::vector<Index> starts_;
  std::vector<Index> items_;
};

/// The control volumes of a mesh, which are called rows. Each is the median-dual cell of a node,
/// together with shares of those of any neighbours whose whole velocity is held. If the domain has
/// centres, those have the rows, and share the nodes. Every rank has the whole of this, and the
/// same.
class MeshNodes {
public:
  /// A node whose dual cell belongs to a row, wholly or in part.
  struct Member {
    Index row;
    Index node;
    double share;
  };

  /// The domain must outlive it. Collective.
  MeshNodes(const Comm& comm, const MeshDomain& domain);

  Lists simplices;  ///< The simplices round each node.
  Lists faces;      ///< The boundary faces at each node.

  /// noslip or fixed if the node's whole velocity is held in that way, and otherwise open. With
  /// values on cells, every node is open.
  [[nodiscard]] Side kind(Index node) const { return kinds_[node]; }
  /// Orthonormal directions in which nothing may flow at a node. They span ∫ φ n ds over each
  /// smooth piece of slip wall there, where φ is the node's hat function.
  [[nodiscard]] std::vector<Point> wall_normals(Index node) const;
  /// With values on cells, a node on an open or fixed side has no balance, and flow leaves the
  /// domain through it. This is the index of that side, or −1 for any other node.
  [[nodiscard]] int leaving_side(Index node) const;

  /// Set if the domain has centres.
  [[nodiscard]] const std::optional<CellFits>& fits() const { return fits_; }

  [[nodiscard]] Index rows() const { return std::ssize(row_nodes_); }
  /// The row that a node belongs to, or −1 if no cell uses the node. Rows are numbered so that each
  /// rank's even share of them is compact in space.
  [[nodiscard]] Index row(Index node) const { return rows_[node]; }
  /// The node that a row is centred on.
  [[nodiscard]] Index centre(Index row) const { return row_nodes_[row]; }
  /// The members of some rows, in order of row and then of node.
  [[nodiscard]] std::vector<Member> members(Range wanted_rows) const;

private:
  /// Whether slip walls alone leave a node no direction to move in.
  [[nodiscard]] bool is_wall_corner(Index node) const;
  /// The rows among which a held node's dual cell is shared out.
  [[nodiscard]] std::vector<Index> rows_sharing(Index held_node) const;
  /// In these functions, `owners` gives the node on which each node's row is centred, or −1.
  void give_to_largest_shares(std::vector<Index>& owners) const;
  void merge_held_nodes(std::vector<Index>& owners) const;
  void number_rows(const Comm& comm, const std::vector<Index>& owners);

  const MeshDomain& domain_;
  std::vector<Side> kinds_;
  std::optional<CellFits> fits_;
  std::vector<Index> rows_;
  std::vector<Index> row_nodes_;
};

[[nodiscard]] Lists simplices_by_node(const MeshDomain& domain);

/// For each node, the last of the `wanted` kinds of side that it lies on, or else open.
[[nodiscard]] std::vector<Side> node_sides(const MeshDomain& domain,
                                           const std::vector<Side>& wanted = {Side::fixed,
                                                                              Side::noslip});
/// The size of the body that the flow goes round or through, given a kind for each node. It is the
/// longest side of the bounding box of the no-slip nodes, or else of those on slip walls, or else
/// of those on fixed sides. It is 0 if all the nodes are open.
[[nodiscard]] double body_size(const MeshDomain& domain, const std::vector<Side>& kinds);

/// Adds a direction to an orthonormal set, unless it lies in the set's span.
void extend_basis(std::vector<Point>& basis, Point direction);

}  // namespace divfree
