#pragma once

// Internal: what the sides of a mesh ask of its nodes, and the control volumes that result.

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// For each of a number of keys, a list of items.
class Lists {
public:
  /// `enumerate` calls its argument with every (key, item), and is run twice.
  Lists(Index keys, const std::function<void(const std::function<void(Index, Index)>&)>& enumerate);
  [[nodiscard]] std::span<const Index> operator[](Index key) const {
    return {items_.data() + starts_[key], items_.data() + starts_[key + 1]};
  }

private:
  std::vector<Index> starts_;
  std::vector<Index> items_;
};

/// The same on every rank.
class MeshNodes {
public:
  /// Collective.
  MeshNodes(const Comm& comm, const MeshDomain& domain);

  Lists simplices;  ///< Round each node.
  Lists faces;      ///< Of the boundary, at each node.

  /// noslip, fixed, or else open. With values on cells, nodes hold nothing.
  [[nodiscard]] Side kind(Index node) const { return kinds_[node]; }
  /// Orthonormal directions in which nothing may flow: ∫ φ n ds over each smooth piece of wall.
  [[nodiscard]] std::vector<Point> wall_normals(Index node) const;

  [[nodiscard]] Index rows() const { return std::ssize(row_nodes_); }
  /// The control volume that a node belongs to, or −1 if no cell uses it. Rows are numbered such
  /// that even shares of them are compact.
  [[nodiscard]] Index row(Index node) const { return rows_[node]; }
  /// The control volumes among which a node's own is shared out.
  [[nodiscard]] std::vector<Index> rows_sharing(Index node) const;
  /// A row's share of a node, in proportion to the volume of the row's own node.
  [[nodiscard]] double part(Index node, Index row) const;
  /// With values on cells: the open or fixed side that takes the place of a node's balance, or −1.
  [[nodiscard]] int leaving_side(Index node) const;
  /// The node that a row is centred on.
  [[nodiscard]] Index centre(Index row) const { return row_nodes_[row]; }

private:
  /// Whether slip walls alone leave a node no direction to move in.
  [[nodiscard]] bool is_wall_corner(Index node) const;
  void merge_held_nodes(std::vector<Index>& owners) const;
  void number_rows(const Comm& comm, const std::vector<Index>& owners);

  const MeshDomain& domain_;
  std::vector<Side> kinds_;
  std::vector<Index> rows_;
  std::vector<Index> row_nodes_;
};

[[nodiscard]] Lists simplices_by_node(const MeshDomain& domain);

/// For each node: the last of the `wanted` kinds of side that it lies on, or else open.
[[nodiscard]] std::vector<Side> node_sides(const MeshDomain& domain,
                                           const std::vector<Side>& wanted = {Side::fixed,
                                                                              Side::noslip});
/// The longest side of the bounding box of the nodes of the most restrictive kind among `kinds`,
/// which is the size of the body that the flow goes round or through. 0 if all are open.
[[nodiscard]] double body_size(const MeshDomain& domain, const std::vector<Side>& kinds);

/// Adds a direction to an orthonormal set, unless it lies in their span.
void extend_basis(std::vector<Point>& basis, Point direction);

}  // namespace divfree
