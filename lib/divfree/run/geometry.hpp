#pragma once

#include "divfree/io/vtk/export.hpp"
#include "divfree/operators/grid_obstacles.hpp"
#include "divfree/run/obstacles.hpp"

namespace divfree {

/// The points of the current frame, as one group of ranks holds them.
class Geometry {
public:
  explicit Geometry(Comm comm) : comm_(std::move(comm)) {}

  /// Each returns whether anything changed. Collective.
  bool use_case(const FieldSpec& spec);
  bool use_obstacles(const Slab* states, const Slab* distance);
  /// Makes the next case count as a change.
  void forget();
  /// Drops the whole mesh, once everyone has taken their part of it.
  void release_mesh() { mesh_.reset(); }

  /// Null on a mesh.
  [[nodiscard]] const Domain* domain() const { return domain_ ? &*domain_ : nullptr; }
  /// Null on a grid, and outside Pass::prepare.
  [[nodiscard]] const MeshDomain* mesh() const { return mesh_.get(); }
  /// A CellState for each node or cell; null without mask and solid.
  [[nodiscard]] const Slab* states() const { return states_ ? &*states_ : nullptr; }
  [[nodiscard]] GridObstacles obstacles() const;

  /// The volume that each node or cell stands for, and 0 where it does not count. If the location
  /// is unknown, end points count whole. The first call after a change is collective.
  [[nodiscard]] const Slab& volumes() const;
  /// Both are of one of this rank's nodes or cells.
  [[nodiscard]] bool counts(Index point) const;
  [[nodiscard]] Point position(Index point) const;

private:
  Comm comm_;
  Shape shape_{};
  bool location_known_ = false;
  std::optional<Domain> domain_;
  std::optional<std::size_t> mesh_identity_;
  std::shared_ptr<const MeshDomain> mesh_;
  std::vector<Point> mesh_positions_;
  std::optional<Slab> states_;
  std::optional<Slab> distance_;
  WallKinds walls_;
  mutable std::optional<Slab> volumes_;
};

/// Keeps a copy of the values, and says whether they differ from the last. Collective.
bool keep_if_changed(std::optional<Slab>& kept, const Slab* values);

}  // namespace divfree
