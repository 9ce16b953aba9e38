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
  /// All the nodes of each face, in any order.
  std::vector<std::vector<Index>> faces;
  std::vector<Index> nodes;
};

/// A whole mesh, with its nodes and cells in the user's order. Nodes need not be used by any cell.
struct Mesh {
  /// That of every cell. A 2-D mesh lies in a plane of constant z.
  int dimension = 0;
  std::vector<Point> points;
  std::vector<CellType> types;
  std::vector<Index> starts{0};  ///< Of each cell in `nodes`, and the end of the last.
  std::vector<Index> nodes;
  std::vector<MeshTag> tags;
  /// Where a body-fitted grid closes on itself: each node on one side of the seam, and its copy on
  /// the other, which no cell uses.
  std::map<Index, Index> twins;
  /// The cells are simplices that we made from bare points. Their order of nodes then gives their
  /// orientation, some may be flat, and the boundary may only come near the bounding box.
  bool triangulated = false;
  /// Set if this 2-D mesh stands for one that is one cell thick.
  std::shared_ptr<const Extrusion> extrusion;
  double thickness = 1;
  /// Which of x, y and z each coordinate of a point is, and each component of a vector. Only an
  /// extrusion along x or y changes this.
  std::array<int, 3> directions{0, 1, 2};

  [[nodiscard]] Index cell_count() const { return std::ssize(types); }
  [[nodiscard]] std::span<const Index> cell(Index k) const {
    return {nodes.data() + starts[k], nodes.data() + starts[k + 1]};
  }
  /// Those of a cell's nodes that are its corners.
  [[nodiscard]] std::span<const Index> corners(Index k) const {
    return cell(k).first(shape_of(shape_of(types[k]).linear).nodes.size());
  }
  void add_cell(CellType type, std::span<const Index> cell_nodes) {
    types.push_back(type);
    nodes.insert(nodes.end(), cell_nodes.begin(), cell_nodes.end());
    starts.push_back(std::ssize(nodes));
  }
};

}  // namespace divfree
