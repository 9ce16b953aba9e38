#pragma once

#include <map>
#include <string>
#include <vector>

#include "divfree/geometry/simplices.hpp"

namespace divfree {

struct BoundaryFace {
  std::array<Index, 3> nodes{};  ///< The first `dimension` count.
  Index cell = 0;
  Point area{};  ///< Points outward.
  int side = 0;
};

struct NamedSide {
  std::string name;
  Side kind = Side::open;
};

/// A mesh made ready for work: checked, split into simplices and oriented, with its sides found.
/// Every rank makes the whole of it, and keeps only its part once the constraint is built.
struct MeshDomain {
  /// Values sit on nodes, or at centres, meaning cells, in an array of `value_shape`.
  /// `side_kinds` maps tags, sides of the bounding box, "holes", "other" or "" (all) to a kind of
  /// side.
  /// @throws Error if the mesh is broken, or a key of those names no part of its boundary.
  MeshDomain(Mesh source, Location value_location, const Shape& value_shape,
             std::map<std::string, Side> side_kinds);

  [[nodiscard]] bool on_nodes() const { return location == Location::nodes; }
  [[nodiscard]] std::span<const Index> corners(const Simplex& simplex) const {
    return std::span(simplex.nodes).first(mesh.dimension + 1);
  }
  [[nodiscard]] std::span<const Index> corners(const BoundaryFace& face) const {
    return std::span(face.nodes).first(mesh.dimension);
  }
  /// As the user gave it.
  [[nodiscard]] Point given_point(Index node) const {
    return moved.contains(node) ? moved.at(node) : mesh.points[node];
  }
  [[nodiscard]] Point centre(std::span<const Index> nodes) const;
  /// Where the value with this row-major position sits.
  [[nodiscard]] Point position(Index value) const {
    return on_nodes() ? given_point(value) : centre(mesh.cell(value));
  }
  /// The volume that each of these values stands for.
  [[nodiscard]] std::vector<double> volumes(Range values) const;
  /// The pairs of values whose lower one is among these: the ends of the simplices' edges, or the
  /// cells that share a face.
  [[nodiscard]] std::vector<std::pair<Index, Index>> neighbours(Range values) const;

  Mesh mesh;
  Location location;
  Shape shape;
  std::map<std::string, Side> kinds;
  /// Neighbours have the same handedness, and that of the whole is right-handed.
  std::vector<Simplex> simplices;
  std::vector<BoundaryFace> boundary;
  /// With values on cells: the pairs of cells that share a face, the lower first, in rising order.
  std::vector<std::pair<Index, Index>> adjacent_cells;
  std::array<Point, 2> box{};  ///< Its low and high corners.
  /// The true places of scattered points that stand in for a side of the box, and were moved to it.
  std::map<Index, Point> moved;
  std::vector<NamedSide> sides;
  /// What a tag of nodes asks of each node itself.
  std::vector<Side> node_kinds;
  /// What the user should know about the sides.
  std::vector<std::string> advice;
};

/// Sets the domain's sides, node kinds and advice, and the side of each face.
void assign_sides(MeshDomain& domain, const std::map<std::string, Side>& kinds);

}  // namespace divfree
