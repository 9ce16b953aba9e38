#include "divfree/enforce/helmholtz/potential_geometry.hpp"

#include <vector>

#include "divfree/base/error.hpp"
#include "divfree/geometry/related_geometry.hpp"
#include "divfree/operators/choose_scheme.hpp"
#include "divfree/operators/potentials.hpp"

namespace divfree {
namespace {

bool is_staggered(const GeometrySpec& asked) {
  return asked.scheme.is(Scheme::staggered) || asked.location.is(Location::faces);
}

/// Whether a potential sits on the corners of the field's cells. The φ of a staggered gradient does
/// not: it sits at their centres.
bool sits_on_corners(PotentialKind kind, const GeometrySpec& asked) {
  return asked.scheme.is(Scheme::box) || (is_staggered(asked) && kind != PotentialKind::gradient);
}

/// The cells between the nodes of an axis. On a periodic axis whose ends are distinct, one more
/// cell joins the last node to the first.
Axis cells_between(const Axis& nodes, Location location, Faces lone_face) {
  if (nodes.repeated_end && location == Location::centres) {
    refuse(
        "scheme box takes a periodic potential without its repeated end. Drop the last point "
        "along {}",
        nodes.letter());
  }
  std::vector<double> edges = nodes.points();
  const bool wraps = nodes.is_periodic() && !nodes.repeated_end;
  if (wraps) edges.push_back(edges.back() + (nodes.gap(0) + nodes.gap(nodes.size() - 2)) / 2);
  // Nodes that count as evenly spaced, within their rounding, must give cells that do.
  Axis cells = Axis::from_edges(nodes.direction(), edges, nodes.is_uniform() ? nodes.gap(0) : 0);
  cells.sides = nodes.sides;
  cells.ends = nodes.ends;
  cells.collapsed = nodes.collapsed;
  if (wraps && location == Location::faces) cells.faces = lone_face;
  return cells;
}

/// The flow of a vorticity is found with ψ = 0 on the boundary, which only a wall justifies.
void require_flow_of_vorticity(const ResolvedGeometry& geometry) {
  if (geometry.dimension == 2 && !geometry.has_obstacles() && !geometry.has_side(Side::open) &&
      !geometry.has_side(Side::fixed))
    return;
  refuse(
      "vorticity determines a flow only in 2-D, with every side periodic or a wall and no mask. "
      "Pass {} or {}",
      Option{"bc", "periodic"}, Option{"bc", "wall"});
}

}  // namespace

PotentialKind potential_kind(bool gradient, bool vorticity) {
  if (gradient && vorticity) {
    refuse("{} and {} each say what the field is. Drop one", Option{"gradient"},
           Option{"vorticity"});
  }
  if (gradient) return PotentialKind::gradient;
  return vorticity ? PotentialKind::vorticity : PotentialKind::curl;
}

void use_exact_curl(GeometrySpec& spec) {
  if (!spec.mask && !spec.solid) return;
  if ((spec.ends.is_given() && spec.ends.is(Ends::smooth)) ||
      (spec.surface.is_given() && spec.surface.is(Surface::cut))) {
    refuse(
        "beside a mask or a solid, only the staircase with one-sided ends has an exact curl. Drop "
        "{} and {}",
        Option{"ends"}, Option{"surface"});
  }
  spec.ends = Ends::numpy;
  spec.surface = Surface::staircase;
}

void adapt_to_potential(GeometrySpec& spec, PotentialKind kind) {
  use_exact_curl(spec);
  if (!sits_on_corners(kind, spec)) return;
  if (spec.mask || spec.solid) {
    refuse("{} and {} go with potentials at the field's own points. Drop them, or use {}",
           Option{"mask"}, Option{"solid"}, Option{"scheme", "central2"});
  }
  spec.location = Location::nodes;
  spec.faces.reset();
  spec.face_coords.reset();
  spec.scheme.reset();
}

ResolvedGeometry rebuilt_geometry(const ResolvedGeometry& potential, PotentialKind kind,
                                  const GeometrySpec& asked) {
  const bool on_corners = sits_on_corners(kind, asked);
  if (potential.mesh && (on_corners || is_staggered(asked))) {
    refuse(
        "faces and the schemes staggered and box are for rectilinear grids, and this is a mesh. "
        "Drop {} and {}",
        Option{"scheme"}, Option{"location"});
  }
  if (potential.mesh && potential.grid.location != Location::nodes)
    refuse("on a mesh, a potential needs a value for each node, and this has one for each cell");
  if (potential.dimension == 1 && kind == PotentialKind::curl) {
    refuse("a curl needs 2 or 3 axes of space. Check {}, or pass {} for a slope", Option{"axes"},
           Option{"gradient", "true"});
  }
  if (kind == PotentialKind::vorticity) require_flow_of_vorticity(potential);
  if (potential.mesh) return with_mesh_values_on_cells(potential);

  ResolvedGeometry field = potential;
  if (on_corners) field.grid.location = is_staggered(asked) ? Location::faces : Location::centres;
  for (Axis& axis : field.grid.axes) {
    const Faces lone_face = asked.faces->along(axis.letter());
    if (on_corners) {
      axis = cells_between(axis, field.grid.location, lone_face);
    } else if (is_staggered(asked) && axis.is_periodic()) {
      axis.faces = lone_face;
    }
  }
  static_cast<void>(choose_scheme(field, asked));
  static_cast<void>(potential_arrays(field));  // Refuses a scheme that has no curl on this grid.
  return field;
}

ResolvedGeometry parts_geometry(const ResolvedGeometry& field) {
  for (const Side kind : {Side::fixed, Side::noslip}) {
    if (field.has_side(kind) || (field.mask && field.mask_edge == kind)) {
      refuse("a decomposition holds no values, so a side cannot be {}. Make it a wall or open",
             name(kind));
    }
  }
  if (field.dimension < 2)
    refuse("a decomposition needs 2 or 3 axes of space. Check {}", Option{"axes"});
  return with_mesh_values_on_cells(field);
}

PotentialArrays potential_arrays(const ResolvedGeometry& field) {
  const int components = field.dimension == 3 ? 3 : 1;
  if (field.mesh) return {components, field.mesh->node_shape, field.mesh->columns};
  return {components, potential_shape(field.grid, field.scheme.value()), nullptr,
          has_potential_on_corners(*field.scheme)};
}

}  // namespace divfree
