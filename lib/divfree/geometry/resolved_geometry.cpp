#include "divfree/geometry/resolved_geometry.hpp"

#include <algorithm>

#include "divfree/geometry/extrusion.hpp"
#include "divfree/geometry/partition/shared_mesh.hpp"

namespace divfree {

ResolvedGeometry::ResolvedGeometry(Grid whole_grid, std::optional<Scheme> grid_scheme)
    : dimension(whole_grid.dimension()),
      grid(std::move(whole_grid)),
      scheme(grid_scheme.value_or(default_scheme(grid))) {}

ResolvedGeometry::ResolvedGeometry(const std::shared_ptr<const MeshDomain>& domain)
    : dimension(domain->mesh.dimension),
      grid{.location = domain->location, .metric = domain->mesh.metric} {
  const std::shared_ptr<const Extrusion>& extrusion = domain->mesh.extrusion;
  const Index nodes = extrusion ? extrusion->given.node_count() : domain->held_nodes().total();
  const auto fetch = [domain](const Comm& comm) { return shared_among(comm, domain); };
  mesh = {.identity = std::hash<const MeshDomain*>()(domain.get()),
          .look = fetch,
          .take = fetch,
          .shape = domain->shape,
          .node_shape = {nodes, 1, 1},
          .cell_shape = {domain->held_cells().total(), 1, 1},
          .sides = domain->sides,
          .columns = extrusion ? extrusion->columns : nullptr,
          .thickness = domain->mesh.thickness,
          .directions = domain->mesh.directions};
  // A tag of nodes may hold values without owning a face, and so without being a side.
  for (const auto& [key, kind] : domain->kinds) {
    if (key != cuts_name && kind != Side::periodic && !has_side(kind))
      mesh->sides.push_back({key, kind});
  }
}

bool ResolvedGeometry::has_side(Side kind) const {
  if (mesh) return std::ranges::count(mesh->sides, kind, &NamedSide::kind) > 0;
  return std::ranges::any_of(
      grid.axes, [&](const Axis& axis) { return std::ranges::count(axis.sides, kind) > 0; });
}

CellState ResolvedGeometry::state_at(Index point, const Slab* mask_values,
                                     const Slab* solid_values) const {
  const bool is_solid = solid && solid->contains(solid_values->values()[point]);
  if (mask && !mask->contains(mask_values->values()[point]))
    return is_solid || is_wall(mask_edge) ? CellState::walled_outside : CellState::outside;
  return is_solid ? CellState::solid : CellState::fluid;
}

std::vector<Shape> ResolvedGeometry::component_shapes() const {
  return mesh ? std::vector(dimension, mesh->shape) : grid.component_shapes();
}

std::vector<int> ResolvedGeometry::xyz_order() const {
  if (!mesh) return grid.xyz_order();
  std::vector<int> order{0, 1, 2};
  order.resize(dimension);
  return order;
}

std::string ResolvedGeometry::letters() const {
  std::string result;
  for (const int c : xyz_order()) result += static_cast<char>('x' + direction(c));
  return result;
}

std::vector<double> ResolvedGeometry::coordinates(const Point& point) const {
  std::vector<double> result;
  for (const int c : xyz_order()) result.push_back(point.at(mesh ? c : direction(c)));
  return result;
}

Point ResolvedGeometry::in_space(const Point& point) const {
  Point result = point;
  for (int c = 0; mesh && c < 3; ++c) result.at(direction(c)) = point.at(c);
  return result;
}

bool ResolvedGeometry::is_same_as(const ResolvedGeometry& other) const {
  if (mesh || other.mesh) return mesh && other.mesh && mesh->identity == other.mesh->identity;
  const auto settings = [](const ResolvedGeometry& g) {
    return std::tie(g.grid, g.scheme, g.location_known, g.mask, g.solid, g.mask_edge, g.walls);
  };
  return settings(*this) == settings(other);
}

}  // namespace divfree
