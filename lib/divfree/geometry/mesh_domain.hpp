#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "divfree/base/lists.hpp"
#include "divfree/geometry/partition/mesh_part.hpp"
#include "divfree/geometry/simplices.hpp"

namespace divfree {

struct BoundaryFace {
  std::array<Index, 3> nodes{};  ///< Only the first `dimension` of these are used.
  Index cell = 0;
  Point area{};  ///< The area times the outward normal.
  int side = 0;
};

/// The name by which the user gives a kind to faces that lie on each other inside the mesh.
inline constexpr const char* cuts_name = "cuts";

struct NamedSide {
  std::string name;
  Side kind = Side::open;
};

/// A mesh made ready for work: checked, split into simplices and oriented, with its sides found.
/// Cuts, hanging nodes and periodic sides are joined.
///
/// It is a whole mesh, or one rank's part of one. A part counts only the nodes and cells that it
/// holds. What it works out is right for those that it owns, and on the boundary. Results for the
/// field's values go by `to_slabs` to the ranks that have those values.
struct MeshDomain {
  /// The field's values are in an array of `value_shape`, and sit on the nodes or, for `centres`,
  /// on the cells. The keys of `side_kinds` are tags, sides of the bounding box, "holes", "other",
  /// "cuts", or "" for all sides. For a part, this is collective.
  /// @throws Error if the mesh is broken, or if one of those keys names no part of its boundary.
  MeshDomain(Mesh source, Location value_location, const Shape& value_shape,
             std::map<std::string, Side> side_kinds);

  [[nodiscard]] bool on_nodes() const { return location == Location::nodes; }

  /// The ranks that share the mesh.
  [[nodiscard]] const Comm& comm() const { return held_nodes().comm(); }
  [[nodiscard]] const HeldItems& held_nodes() const { return mesh.part->nodes; }
  [[nodiscard]] const HeldItems& held_cells() const { return mesh.part->cells; }
  [[nodiscard]] const HeldItems& held_values() const {
    return on_nodes() ? held_nodes() : held_cells();
  }
  /// The route from the held values to the slabs of a field. Collective.
  [[nodiscard]] Route to_slabs() const { return held_values().to_slabs(shape); }
  /// The numbers of the values in this rank's slab.
  [[nodiscard]] Range slab() const;

  /// Whether each simplex has its cell's centre for a corner. That is so for values on the cells of
  /// a mesh with polygons or polyhedra.
  [[nodiscard]] bool has_centres() const { return mesh.centres > 0; }
  /// The point that is the centre of a cell, if there are centres.
  [[nodiscard]] Index centre_of(Index cell) const { return mesh.node_count() + cell; }
  [[nodiscard]] std::span<const Index> corners(const Simplex& simplex) const {
    return std::span(simplex.nodes).first(mesh.dimension + 1);
  }
  [[nodiscard]] std::span<const Index> corners(const BoundaryFace& face) const {
    return std::span(face.nodes).first(mesh.dimension);
  }
  /// A node's place as the user gave it, even if it has been moved to a side of the box.
  [[nodiscard]] Point given_point(Index node) const {
    return moved.contains(node) ? moved.at(node) : mesh.points[node];
  }
  /// The mean of some nodes that are near each other, or near images of each other.
  [[nodiscard]] Point centre(std::span<const Index> nodes) const;
  /// Where a held value sits.
  [[nodiscard]] Point position(Index value) const {
    if (on_nodes()) return given_point(value);
    return has_centres() ? mesh.points[centre_of(value)] : centre(mesh.cell(value));
  }
  /// What a simplex adds to the volume of its cell. In a concave cell, that may be negative.
  [[nodiscard]] double volume(const Simplex& simplex) const {
    return has_centres() ? signed_volume(mesh, simplex) : std::abs(signed_volume(mesh, simplex));
  }
  [[nodiscard]] std::vector<Point> positions() const;
  /// The pairs of neighbouring values, each with the lower one first. Nodes are neighbours along
  /// the edges of the simplices, and cells across their faces.
  [[nodiscard]] std::vector<std::pair<Index, Index>> neighbours() const;

  Mesh mesh;
  Location location;
  Shape shape;
  std::map<std::string, Side> kinds;
  /// The held nodes, followed by any centres.
  HeldItems held_points;
  /// The volume that each value stands for.
  std::vector<double> volumes;
  /// Neighbouring simplices have the same handedness, and the mesh as a whole is right-handed.
  std::vector<Simplex> simplices;
  std::vector<BoundaryFace> boundary;
  /// The faces of periodic sides, in pairs. They are no part of `boundary`.
  std::vector<std::array<BoundaryFace, 2>> periodic_faces;
  /// If the values are on cells, these are the pairs of cells that share a face. Each pair has its
  /// lower cell first, and the list is sorted.
  std::vector<std::pair<Index, Index>> adjacent_cells;
  std::array<Point, 2> box{};  ///< The low and high corners of the bounding box.
  /// The true places of nodes that were moved: scattered points to a side of the box that they
  /// stand in for, and the nodes of periodic sides to where they match exactly.
  std::map<Index, Point> moved;
  std::vector<NamedSide> sides;
  /// For each node, the kind of side that a tag of nodes gives it.
  std::vector<Side> node_kinds;
  /// What the user should know about the sides.
  std::vector<std::string> advice;
};

[[nodiscard]] Lists simplices_by_node(const MeshDomain& domain);
/// For each held value, 1 if it is a cell or the node of one, and otherwise 0.
[[nodiscard]] std::vector<char> used_values(const MeshDomain& domain);

/// Returns the bounding box of all ranks' cells. Collective.
/// @throws Error if there are no cells, or if one has a node that is missing or not finite.
[[nodiscard]] std::array<Point, 2> require_sound_nodes(const Comm& comm, const Mesh& mesh);

/// Sets the domain's sides, node kinds and advice, and the side of each face. Returns the names
/// that may be keys of its `kinds`.
[[nodiscard]] std::set<std::string> assign_sides(MeshDomain& domain);
/// @throws Error if a key of the domain's `kinds` is none of these names.
void require_known_sides(const MeshDomain& domain, const std::set<std::string>& names);

}  // namespace divfree
