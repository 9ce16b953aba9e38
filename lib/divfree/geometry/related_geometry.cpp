#include "divfree/geometry/related_geometry.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace divfree {
namespace {

using SharedMesh = std::shared_ptr<const MeshDomain>;

SharedMesh relocated(const MeshDomain& domain, Location location, const Shape& shape) {
  if (domain.location == location) return std::make_shared<const MeshDomain>(domain);
  return std::make_shared<const MeshDomain>(domain.mesh, location, shape, domain.kinds);
}

void open_sides(std::vector<NamedSide>& sides) {
  for (NamedSide& side : sides) {
    if (side.kind != Side::periodic) side.kind = Side::open;
  }
}

SharedMesh opened(const MeshDomain& domain) {
  auto copy = std::make_shared<MeshDomain>(domain);
  open_sides(copy->sides);
  return copy;
}

/// Lets the next Geometry that is made from `handle` take the mesh `ready`. Any later one reads the
/// mesh again.
void offer(MeshHandle& handle, SharedMesh ready) {
  handle.take = [ready = std::make_shared<SharedMesh>(std::move(ready)),
                 look = handle.look](const Comm& comm) {
    return *ready ? std::exchange(*ready, nullptr) : look(comm);
  };
}

}  // namespace

ResolvedGeometry for_first_look(ResolvedGeometry geometry) {
  if (geometry.mesh) geometry.mesh->take = geometry.mesh->look;
  return geometry;
}

ResolvedGeometry with_mesh_values_on_cells(ResolvedGeometry geometry) {
  if (!geometry.mesh || geometry.grid.location == Location::centres) return geometry;
  MeshHandle& mesh = *geometry.mesh;
  geometry.grid.location = Location::centres;
  mesh.shape = mesh.cell_shape;
  mesh.identity = ~mesh.identity;
  mesh.take = mesh.look = [look = mesh.look, shape = mesh.shape](const Comm& comm) {
    return relocated(*look(comm), Location::centres, shape);
  };
  return geometry;
}

ResolvedGeometry without_obstacles(ResolvedGeometry geometry) {
  geometry.mask = geometry.solid = std::nullopt;
  return geometry;
}

Geometry make_related_geometry(const Geometry& source, ResolvedGeometry related) {
  if (related.mesh)
    offer(*related.mesh, relocated(*source.mesh(), related.grid.location, related.mesh->shape));
  return {source.comm(), std::move(related)};
}

bool has_closed_side(const ResolvedGeometry& geometry) {
  if (geometry.metric().is_sphere()) {
    // A pole counts as a wall, but no flow can cross it whatever its values are.
    const auto can_open = [](const Axis& axis) { return axis.opened().sides != axis.sides; };
    return std::ranges::any_of(geometry.grid.axes, can_open);
  }
  return geometry.has_side(Side::wall) || geometry.has_side(Side::noslip) ||
         geometry.has_side(Side::fixed);
}

Geometry with_open_sides(const Geometry& geometry) {
  ResolvedGeometry open = without_obstacles(geometry.resolved());
  for (Axis& axis : open.grid.axes) axis = axis.opened();
  if (open.mesh) {
    open_sides(open.mesh->sides);
    ++open.mesh->identity;
    open.mesh->look = [look = open.mesh->look](const Comm& comm) { return opened(*look(comm)); };
    offer(*open.mesh, opened(*geometry.mesh()));
  }
  return {geometry.comm(), std::move(open)};
}

}  // namespace divfree
