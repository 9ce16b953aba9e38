#pragma once

// What the sides of a mesh ask of its nodes, and the control volumes that result.

#include <optional>
#include <span>
#include <vector>

#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/operators/mesh/cell_fits.hpp"

namespace divfree {

/// The control volumes of a mesh, which are called rows. Each is the median-dual cell of a node,
/// together with shares of those of any neighbours whose whole velocity is held. If the domain has
/// centres, those have the rows, and share the nodes. A row belongs to the owner of the node that
/// it is centred on. Rows are known by their numbers in the whole mesh.
class MeshNodes {
public:
  /// A node whose dual cell belongs to a row, wholly or in part.
  struct Member {
    Index centre;  ///< The node that the row is centred on.
    Index node;
    double share;
  };

  /// The domain must outlive it. Collective.
  explicit MeshNodes(const MeshDomain& domain);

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

  /// How many rows all ranks have.
  [[nodiscard]] Index rows() const { return total_rows_; }
  /// The row that a node belongs to, or −1 if no cell uses the node. Rows are numbered so that each
  /// rank's even share of them is compact in space.
  [[nodiscard]] Index row(Index node) const { return rows_[node]; }
  /// Whether that row is centred on a node through which flow leaves by a fixed side.
  [[nodiscard]] bool has_fixed_row(Index node) const { return has_fixed_row_[node] != 0; }
  /// The nodes that this rank's rows are centred on, in the order of the rows.
  [[nodiscard]] const std::vector<Index>& own_centres() const { return own_centres_; }
  /// The members of this rank's rows, in order of row and then of node.
  [[nodiscard]] std::vector<Member> own_members() const;

private:
  /// Whether slip walls alone leave a node no direction to move in.
  [[nodiscard]] bool is_wall_corner(Index node) const;
  /// The centres of the rows among which a held node's dual cell is shared out.
  [[nodiscard]] std::vector<Index> centres_sharing(Index held_node) const;
  void give_to_largest_shares();
  void merge_held_nodes();
  void number_rows();

  const MeshDomain& domain_;
  std::vector<Side> kinds_;
  std::optional<CellFits> fits_;
  std::vector<Index> centres_;  ///< For each node, the one on which its row is centred, or −1.
  std::vector<Index> own_centres_;
  std::vector<Index> rows_;
  std::vector<char> has_fixed_row_;
  Index total_rows_ = 0;
};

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
