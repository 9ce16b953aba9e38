#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "divfree/geometry/cell_type.hpp"

namespace divfree {

struct Extrusion;

/// A named part of a mesh's boundary, given by its faces or else by its nodes.
struct MeshTag {
  /// Reports show the first name. The user may give the side its kind by any of them.
  std::vector<std::string> names;
  /// Each face is a list of all its nodes, in any order.
  std::vector<std::vector<Index>> faces;
  std::vector<Index> nodes;
};

/// The faces of a cell. Each lists its nodes in order round it.
using CellFaces = std::vector<std::vector<Index>>;

/// A whole mesh, with its nodes and cells in the user's order. Nodes need not be used by any cell.
struct Mesh {
  /// The dimension of every cell. A 2-D mesh lies in a plane of constant z.
  int dimension = 0;
  std::vector<Point> points;
  std::vector<CellType> types;
  std::vector<Index> starts{0};  ///< Where each cell starts in `nodes`, and where the last ends.
  std::vector<Index> nodes;
  std::vector<MeshTag> tags;
  /// Where a body-fitted grid closes on itself, this maps each node on one side of the seam to its
  /// copy on the other side. No cell uses the copies.
  std::map<Index, Index> twins;
  /// Whether the cells are simplices that were made from bare points. If so, the order of a cell's
  /// nodes gives its orientation, some cells may be flat, and the boundary may stop short of the
  /// bounding box.
  bool triangulated = false;
  /// Set if this 2-D mesh stands for one that is one cell thick.
  std::shared_ptr<const Extrusion> extrusion;
  double thickness = 1;
  /// Which of x, y and z is meant by each coordinate of a point, and by each component of a vector.
  /// Only a mesh that is one cell thick along x or y changes the order.
  std::array<int, 3> directions{0, 1, 2};
  /// The faces of the polyhedra. Each is its number of nodes, and then their places in the cell.
  std::vector<int> face_lists;
  /// Where each cell starts in `face_lists`, and where it ends, up to the last polyhedron.
  std::vector<Index> face_starts;

  [[nodiscard]] Index cell_count() const { return std::ssize(types); }
  [[nodiscard]] std::span<const Index> cell(Index k) const {
    return {nodes.data() + starts[k], nodes.data() + starts[k + 1]};
  }
  /// Those of a cell's nodes that are its corners.
  [[nodiscard]] std::span<const Index> corners(Index k) const {
    if (is_polytope(types[k])) return cell(k);
    return cell(k).first(shape_of(shape_of(types[k]).linear).nodes.size());
  }
  /// The faces of a cell whose type is `polyhedron`, as they were given.
  [[nodiscard]] CellFaces polyhedron_faces(Index k) const;

  /// Adds a cell of any type but `polyhedron`. A polygon's nodes go round it.
  void add_cell(CellType type, std::span<const Index> cell_nodes) {
    types.push_back(type);
    nodes.insert(nodes.end(), cell_nodes.begin(), cell_nodes.end());
    starts.push_back(std::ssize(nodes));
  }
  /// Adds a polyhedron, whose faces may each run either way round.
  void add_polyhedron(const CellFaces& faces);
};

}  // namespace divfree
