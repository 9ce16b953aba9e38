#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "divfree/geometry/cell_state.hpp"
#include "divfree/geometry/halo.hpp"
#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/geometry/node_columns.hpp"
#include "divfree/geometry/scheme.hpp"
#include "divfree/geometry/staggering.hpp"
#include "divfree/geometry/threshold.hpp"
#include "divfree/geometry/wall_kinds.hpp"

namespace divfree {

/// The little that is always kept of a mesh, and the way to the rest. A run may have thousands of
/// meshes, so it cannot hold them all.
struct MeshHandle {
  /// Equal meshes have equal identities.
  std::size_t identity = 0;
  /// Returns this rank's part of the mesh as these ranks share it, which may mean reading it again.
  /// It is called inside `fail_together_in_steps`.
  std::function<std::shared_ptr<const MeshDomain>(const Comm&)> look;
  /// The same for a caller that needs it last, so that its source need not keep it.
  std::function<std::shared_ptr<const MeshDomain>(const Comm&)> take;
  /// The shape of a scalar in memory.
  Shape shape{};
  /// The shapes of the user's arrays with a value for each node, and for each cell.
  Shape node_shape{}, cell_shape{};
  /// The kind of every part of the boundary.
  std::vector<NamedSide> sides;
  /// Set for a mesh that is one cell thick. The next two are as in its Mesh.
  std::shared_ptr<const NodeColumns> columns;
  double thickness = 1;
  std::array<int, 3> directions{0, 1, 2};
};

/// A grid or a mesh with every question about it settled, but not yet shared among ranks, and
/// without the values of any mask or solid. It is cheap to copy. A Geometry is made from it.
struct ResolvedGeometry {
  ResolvedGeometry() = default;
  /// A grid without obstacles. It gets its default scheme if none is given.
  explicit ResolvedGeometry(Grid whole_grid, std::optional<Scheme> grid_scheme = {});
  /// A mesh that stays in memory.
  explicit ResolvedGeometry(const std::shared_ptr<const MeshDomain>& domain);

  int dimension = 0;
  /// On a mesh, this has a location and a metric, and no axes.
  Grid grid;
  std::optional<MeshHandle> mesh;
  /// A mesh has none.
  std::optional<Scheme> scheme;
  /// If nobody has said where a grid's values sit, they are taken to be on nodes.
  bool location_known = true;
  /// The periodic axes of which nobody has said whether the last point repeats the first.
  std::vector<int> undecided_ends;
  /// Which face a cell stores, along the axes where it stores only one.
  StoredFaces lone_faces;
  /// The points that are stored round the grid. Nothing but reading and writing sees them.
  Halo halo;
  /// The letters of the axes that are known to have no halo, whatever their values suggest.
  std::string axes_without_halo;
  /// How to find the points that count, and the solid points, if there is a mask or a solid.
  std::optional<Threshold> mask, solid;
  /// The edge of the mask is open, a wall, or fixed. To a flux, a fixed edge is open.
  Side mask_edge = Side::open;
  WallKinds walls;

  [[nodiscard]] const Metric& metric() const { return grid.metric; }
  [[nodiscard]] bool has_obstacles() const { return mask || solid; }
  /// Whether this is a grid all of whose points count.
  [[nodiscard]] bool is_whole_box() const { return !mesh && !has_obstacles(); }
  /// Whether any side of the box, or any part of the mesh's boundary, is of this kind.
  [[nodiscard]] bool has_side(Side kind) const;
  /// What the values of the mask and the solid make of one of this rank's nodes or cells. Each slab
  /// is null if there is no such obstacle.
  [[nodiscard]] CellState state_at(Index point, const Slab* mask_values,
                                   const Slab* solid_values) const;

  /// The shape of a scalar at the nodes or cells, and those of a vector's components, in memory.
  [[nodiscard]] Shape scalar_shape() const { return mesh ? mesh->shape : grid.shape(); }
  [[nodiscard]] std::vector<Shape> component_shapes() const;

  /// The length that each point along a grid's axis stands for. If the location is unknown, end
  /// points count whole.
  [[nodiscard]] std::vector<double> point_widths(int axis) const {
    return grid.axes[axis].point_widths(grid.location == Location::nodes && location_known);
  }
  /// Likewise each point's factor of its true volume.
  [[nodiscard]] std::vector<double> volume_factors(int axis) const {
    return grid.volume_factors(axis, grid.location == Location::nodes && location_known);
  }

  /// Which of x, y and z a component points along.
  [[nodiscard]] int direction(int component) const {
    return mesh ? mesh->directions.at(component) : grid.axes[component].direction();
  }
  /// The components in x, y, z order.
  [[nodiscard]] std::vector<int> xyz_order() const;
  /// The letters of the axes, and a point's coordinates along them, in x, y, z order.
  [[nodiscard]] std::string letters() const;
  [[nodiscard]] std::vector<double> coordinates(const Point& point) const;
  /// The true x, y and z of a point. They differ from its own on a mesh that is thin along x or y.
  [[nodiscard]] Point in_space(const Point& point) const;

  [[nodiscard]] bool is_one_cell_thick() const { return mesh && mesh->columns; }
  /// Whether a third component of a 2-D field may hold anything, and passes through. In an
  /// axisymmetric field it is the swirl.
  [[nodiscard]] bool keeps_third_component() const {
    return is_one_cell_thick() || metric().is_axisymmetric();
  }
  /// The factor for totals and fluxes. On such a mesh, it takes the 2-D problem back to 3-D.
  [[nodiscard]] double thickness() const { return mesh ? mesh->thickness : grid.thickness; }

  /// Whether a Geometry that was made for the other would serve for this one.
  [[nodiscard]] bool is_same_as(const ResolvedGeometry& other) const;
};

}  // namespace divfree
