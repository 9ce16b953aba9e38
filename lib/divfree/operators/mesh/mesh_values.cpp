#include "divfree/operators/mesh/mesh_values.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {

using namespace vector3;
using Role = Discretisation::Role;

MeshValues::MeshValues(const MeshDomain& mesh_domain, const SeamNodes& seam)
    : domain(mesh_domain),
      nodes(domain),
      layout(domain.comm(), std::vector(domain.mesh.dimension, domain.shape)),
      to_slabs(domain.to_slabs()),
      seam_(seam) {}

void MeshValues::add_component(SparseRows& rows, int c, Index value, double weight) const {
  if (weight == 0) return;
  const auto add = [&](Index copy, double share) {
    rows.add(layout.number(c, domain.held_values().number(copy)), share * weight);
  };
  if (!domain.on_nodes()) return add(value, 1);
  seam_.for_each_copy(value, add);
}

void MeshValues::add_vector(SparseRows& rows, Index value, const Point& weights) const {
  for (int c = 0; c < dimension(); ++c) add_component(rows, c, value, weights.at(c));
}

void MeshValues::add_functionals(Discretisation::Functionals& functionals, Index value,
                                 const std::vector<Point>& directions, const Point& place) const {
  for (const Point& direction : directions) {
    add_vector(functionals.rows, value, direction);
    functionals.rows.end_row();
    functionals.places.push_back(place);
  }
}

/// In a cell that touches a fixed side, the component that carries flux through that side is held.
void MeshValues::hold_cells(Discretisation::Functionals& fixed_normals) const {
  const Mesh& mesh = domain.mesh;
  const Range own = domain.held_cells().within(domain.slab());
  std::map<Index, std::map<int, Point>> directions;  // They are filed by cell and then by side.
  for (const Simplex& simplex : domain.simplices) {
    for (int k = 0; k <= dimension() && own.contains(simplex.cell); ++k) {
      const int side = nodes.leaving_side(simplex.nodes.at(k));
      if (!is_fixed(side)) continue;
      Point& sum = directions[simplex.cell][side];
      sum = sum + ring_gradients(domain, simplex).at(k);
    }
  }
  for (const auto& [cell, by_side] : directions) {
    const Point centre = domain.position(cell);
    const double section =
        std::pow(length(mesh.points[mesh.cell(cell)[0]] - centre), dimension() - 1) *
        mesh.girth(centre);
    std::vector<Point> basis;
    for (const auto& [side, direction] : by_side) {
      // If all the cell's nodes are on the side, their gradients cancel and leave only rounding.
      if (length(direction) > 1e-12 * section) extend_basis(basis, direction);
    }
    add_functionals(fixed_normals, cell, basis, centre);
  }
}

void MeshValues::add_seam_means(Discretisation& out) const {
  const Range slab = domain.slab();
  const Range own = domain.held_values().within(slab);
  for (int c = 0; c < dimension(); ++c) {
    Point unit{};
    unit.at(c) = 1;
    for (Index value = own.begin; value < own.end; ++value) {
      if (!domain.on_nodes() || !seam_.contains(value)) continue;
      add_vector(out.seam_means, value, unit);
      out.seam_means.end_row();
      out.seam_values.push_back(c * slab.size() + domain.held_values().number(value) - slab.begin);
    }
  }
}

void MeshValues::describe(Discretisation& out) const {
  const std::vector<Point>& points = domain.mesh.points;
  const std::vector<double> volumes = to_slabs(domain.volumes);
  std::vector<Role> roles;
  for (const double volume : volumes) roles.push_back(volume == 0 ? Role::ignored : Role::free);
  // Only values in the skin can be held, and every rank has those.
  const Range slab = domain.slab();
  const Range own = domain.held_values().within(slab);
  std::vector<Point> fixed_places;
  for (Index value = own.begin; value < own.end; ++value) {
    const Side held = domain.on_nodes() ? nodes.kind(domain.mesh.original(value)) : Side::open;
    Role& role = roles[domain.held_values().number(value) - slab.begin];
    if (role == Role::free && held == Side::noslip) role = Role::zero;
    if (role == Role::free && held == Side::fixed) role = Role::fixed;
    if (role == Role::fixed) fixed_places.push_back(points[value]);
    if (domain.on_nodes() && held != Side::noslip)
      add_functionals(out.wall_normals, value, nodes.wall_normals(value), points[value]);
  }
  for (int c = 0; c < dimension(); ++c) {
    out.weights.insert(out.weights.end(), volumes.begin(), volumes.end());
    out.roles.insert(out.roles.end(), roles.begin(), roles.end());
    out.fixed_places.insert(out.fixed_places.end(), fixed_places.begin(), fixed_places.end());
  }
  if (!domain.on_nodes()) hold_cells(out.fixed_normals);
  add_seam_means(out);
}

}  // namespace divfree
