#include "support/shapes.hpp"

#include <memory>

#include "support/meshes.hpp"

namespace divfree::test {

Geometry whole_grid(const Grid& grid, Scheme scheme) {
  return {Comm::world(), ResolvedGeometry(grid, scheme)};
}

Geometry masked_grid(const Grid& grid, Scheme scheme, const Region& fluid, Side edge) {
  ResolvedGeometry resolved(grid, scheme);
  for (Axis& axis : resolved.grid.axes) axis.ends.fill(Ends::numpy);
  resolved.mask.emplace();
  resolved.mask_edge = edge;
  resolved.walls.surface = Surface::staircase;
  Geometry geometry(Comm::world(), resolved);
  const Field mask = scalar_on(geometry, [&](const Point& p) { return fluid(p) ? 1 : 0; });
  geometry.use_obstacles(mask.data(), nullptr);
  return geometry;
}

Geometry jittered_mesh(CellType type, Index cells_across, Location location,
                       const std::map<std::string, Side>& kinds) {
  return {Comm::world(), ResolvedGeometry(std::make_shared<const MeshDomain>(
                             mesh_domain(box_mesh(type, cells_across, 0.2, 1), location, kinds)))};
}

Field scalar_on(const Geometry& geometry, const ScalarFormula& formula) {
  Field field;
  Slab& values = field.emplace_back(geometry.comm(), geometry.resolved().scalar_shape());
  for (Index p = 0; p < values.size(); ++p) values.values()[p] = formula(geometry.position(p));
  return field;
}

Field vector_on(const Geometry& geometry, const Formula& formula) {
  if (geometry.mesh() != nullptr) return sample(geometry.comm(), *geometry.mesh(), formula);
  return geometry.domain()->make_field(
      [&](int c, const Point& p) { return formula(geometry.resolved().direction(c), p); });
}

}  // namespace divfree::test
