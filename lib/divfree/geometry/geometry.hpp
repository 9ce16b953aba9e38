#pragma once

#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/grid_obstacles.hpp"
#include "divfree/geometry/resolved_geometry.hpp"

namespace divfree {

/// A grid or a mesh as a group of ranks holds it, with the obstacles of the current frame.
///
/// Whatever differs between grids and meshes is made from a Geometry by one function, such as
/// `make_constraint`, so that the programs and Python need not tell the two apart.
class Geometry {
public:
  /// Collective.
  Geometry(Comm comm, ResolvedGeometry resolved);

  /// Takes a frame's values of the mask and the solid, each null if there is no such obstacle.
  /// Returns whether the obstacles have changed. Collective.
  bool use_obstacles(const Slab* mask, const Slab* solid);
  /// Frees this rank's part of the mesh. Nothing more can then be made from it.
  void release_mesh() { mesh_.reset(); }

  [[nodiscard]] const Comm& comm() const { return comm_; }
  [[nodiscard]] const ResolvedGeometry& resolved() const { return resolved_; }

  /// The volume that each node or cell stands for, and 0 where it is not active. If the location
  /// is unknown, end points count whole. The first call after a change is collective.
  [[nodiscard]] const Slab& volumes() const;
  /// Whether one of this rank's nodes or cells is part of the problem: it is fluid, or in a cell.
  [[nodiscard]] bool is_active(Index point) const;
  /// Where one of this rank's nodes or cells is.
  [[nodiscard]] Point position(Index point) const;
  /// A CellState for each node or cell; null without mask and solid.
  [[nodiscard]] const Slab* states() const { return states_ ? &*states_ : nullptr; }

  // The rest is for the functions that make something from a Geometry.

  /// Null on a mesh.
  [[nodiscard]] const Domain* domain() const { return domain_ ? &*domain_ : nullptr; }
  /// Null on a grid, and after `release_mesh`.
  [[nodiscard]] const MeshDomain* mesh() const { return mesh_.get(); }
  /// For grids alone.
  [[nodiscard]] Scheme scheme() const { return resolved_.scheme.value(); }
  [[nodiscard]] GridObstacles obstacles() const;

private:
  Comm comm_;
  ResolvedGeometry resolved_;
  std::optional<Domain> domain_;
  std::shared_ptr<const MeshDomain> mesh_;
  std::vector<Point> mesh_positions_;
  std::optional<Slab> states_;
  std::optional<Slab> distance_;
  mutable std::optional<Slab> volumes_;
};

}  // namespace divfree
