#pragma once

#include <cmath>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "divfree/geometry/cell_type.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {

struct Extrusion;
struct MeshPart;

/// A named part of a mesh's boundary, given by its faces or else by its nodes.
struct MeshTag {
  /// Reports show the first name. The user may give the side its kind by any of them.
  std::vector<std::string> names;
  /// Each face is a list of all its nodes, in any order.
  std::vector<std::vector<Index>> faces;
  std::vector<Index> nodes;
  /// The kind of side that the mesh's file gives it, if any. That may be no kind that is handled.
  std::string stated_kind;
};

/// Coordinates may have been printed to 6 digits, and so be wrong by up to this share of their
/// size.
inline constexpr double coordinate_rounding = 1e-5;

/// A translation that takes one periodic side onto another.
struct Period {
  Point shift{};
  /// Its inner product with this shift is 1, and with the mesh's other shifts 0.
  Point dual{};
};

/// The faces of a cell. Each lists its nodes in order round it.
using CellFaces = std::vector<std::vector<Index>>;

/// A mesh, with its nodes and cells in the user's order. Nodes need not be used by any cell. It may
/// also be one rank's portion or part of a mesh, as partition/mesh_part.hpp explains.
struct Mesh {
  /// The dimension of every cell. A 2-D mesh lies in a plane of constant z.
  int dimension = 0;
  std::vector<Point> points;
  std::vector<CellType> types;
  std::vector<Index> starts{0};  ///< Where each cell starts in `nodes`, and where the last ends.
  std::vector<Index> nodes;
  std::vector<MeshTag> tags;
  /// Where a cut has been joined, as on the seam of an O-grid, this maps each copy of a node to the
  /// node that the cells use in its place.
  std::map<Index, Index> copies;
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
  Metric metric;
  /// The faces of the polyhedra. Each is its number of nodes, and then their places in the cell.
  std::vector<int> face_lists;
  /// Where each cell starts in `face_lists`, and where it ends, up to the last polyhedron.
  std::vector<Index> face_starts;

  /// The number of each cell in the whole mesh. It is empty if this is the whole.
  std::vector<Index> cell_numbers;
  /// Set in a part, and by a MeshDomain.
  std::shared_ptr<const MeshPart> part;

  // A MeshDomain sets the next three.
  std::vector<Period> periods;
  /// On periodic sides, this maps each image of a node to the node that the simplices use in its
  /// place. The cells keep the images.
  std::map<Index, Index> images;
  /// How many points at the end of `points` are not nodes but the centres of the cells.
  Index centres = 0;

  /// Which coordinate of a point is the radius, if the mesh is axisymmetric.
  [[nodiscard]] int radial_coordinate() const {
    return directions[0] == metric.curved_direction ? 0 : 1;
  }
  /// The factor on areas and volumes at a place: 2πr if the mesh is axisymmetric, and otherwise 1.
  [[nodiscard]] double girth(const Point& place) const {
    return metric.is_curved() ? metric.volume(place.at(radial_coordinate())) : 1;
  }

  [[nodiscard]] Index node_count() const { return std::ssize(points) - centres; }
  /// Flags the points that are nodes of some cell.
  [[nodiscard]] std::vector<char> used_points() const {
    std::vector<char> is_used(points.size());
    for (const Index node : nodes) is_used[node] = 1;
    return is_used;
  }
  /// The node of which this one is a copy or an image, or else the node itself.
  [[nodiscard]] Index original(Index node) const {
    for (const auto* pairs : {&copies, &images}) {
      if (const auto found = pairs->find(node); found != pairs->end()) node = found->second;
    }
    return node;
  }
  /// The shortest step that differs from this one by whole periods.
  [[nodiscard]] Point wrap(Point step) const {
    using namespace vector3;
    for (const Period& period : periods)
      step = step - std::round(inner(step, period.dual)) * period.shift;
    return step;
  }
  /// The step from one point to the nearest image of another.
  [[nodiscard]] Point offset(Index from, Index to) const {
    using namespace vector3;
    return wrap(points[to] - points[from]);
  }

  [[nodiscard]] Index cell_count() const { return std::ssize(types); }
  /// The number by which the user knows a cell.
  [[nodiscard]] Index cell_number(Index k) const {
    return cell_numbers.empty() ? k : cell_numbers[k];
  }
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
  void clear_cells();
  /// A mesh in the same space, with no nodes, cells or tags.
  [[nodiscard]] Mesh without_items() const;
  /// Makes the cells and the tags use, in place of each of the `copies`, the node that it copies.
  void use_originals();
};

}  // namespace divfree
