#include "divfree/geometry/mesh_domain.hpp"

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/base/error.hpp"
#include "divfree/geometry/inner_boundary.hpp"
#include "divfree/geometry/orientation.hpp"
#include "divfree/geometry/periodic_sides.hpp"
#include "divfree/geometry/polytopes.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/seam_nodes.hpp"
#include "divfree/geometry/stray_cells.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;

void require_volumes(const Mesh& mesh, const std::vector<Simplex>& simplices) {
  std::vector<double> volumes(mesh.cell_count());
  for (const Simplex& simplex : simplices) volumes[simplex.cell] += signed_volume(mesh, simplex);
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    const Point& first = mesh.points[mesh.cell(cell)[0]];
    double size = 0;
    for (const Index node : mesh.cell(cell))
      size = std::max(size, length(mesh.points[node] - first));
    if (std::abs(volumes[cell]) >
        1e-14 * (size + length(first)) * std::pow(size, mesh.dimension - 1))
      continue;
    refuse(
        "cell {} of the mesh, at ({:.6g}, {:.6g}, {:.6g}), has zero volume. Remove it, or check "
        "that its nodes go round it in VTK's order",
        mesh.cell_number(cell), first[0], first[1], first[2]);
  }
}

/// The area times the outward normal of the face that is opposite one of a simplex's nodes.
Point outward_area(const Mesh& mesh, const Simplex& simplex, Index opposite) {
  return -static_cast<double>(mesh.dimension) * integrated_gradients(mesh, simplex).at(opposite);
}

/// Moves scattered points on a slip wall out to the bounding box. They stop short of it, and a wall
/// along their ragged outline would deflect a straight flow. A wall that covers little of its side
/// of the box is taken for the crest of a curved wall, and stays. Points by an axis move onto it.
void straighten_slip_walls(MeshDomain& domain) {
  std::vector<double> covered(domain.sides.size());
  for (const BoundaryFace& face : domain.boundary) {
    const auto& [name, kind] = domain.sides[face.side];
    if (kind != Side::wall || name.size() != 2 || (name[1] != '-' && name[1] != '+')) continue;
    double share = std::abs(face.area.at(name[0] - 'x'));
    for (int a = 0; a < domain.mesh.dimension; ++a)
      share /= a == name[0] - 'x' ? 1 : domain.box[1].at(a) - domain.box[0].at(a);
    covered[face.side] += share;
  }
  for (const BoundaryFace& face : domain.boundary) {
    for (const Index node : domain.corners(face)) {
      if (!is_axis(domain.sides[face.side], domain.mesh.metric)) break;
      domain.moved.emplace(node, domain.mesh.points[node]);
      domain.mesh.points[node].at(domain.mesh.radial_coordinate()) = 0;
    }
    if (covered[face.side] < 0.6) continue;
    const std::string& name = domain.sides[face.side].name;
    for (const Index node : domain.corners(face)) {
      domain.moved.emplace(node, domain.mesh.points[node]);
      domain.mesh.points[node].at(name[0] - 'x') =
          domain.box.at(name[1] == '-' ? 0 : 1).at(name[0] - 'x');
    }
  }
  // Each of these cells is one simplex.
  for (BoundaryFace& face : domain.boundary) {
    const Simplex& simplex =
        *std::ranges::lower_bound(domain.simplices, face.cell, {}, &Simplex::cell);
    const auto is_opposite = [&](Index node) { return std::ranges::count(face.nodes, node) == 0; };
    const auto opposite = std::ranges::find_if(simplex.nodes, is_opposite) - simplex.nodes.begin();
    face.area = outward_area(domain.mesh, simplex, opposite);
  }
}

/// Undoes what a MeshDomain has added to its mesh, so that the mesh can be split again.
void reset(Mesh& mesh) {
  mesh.points.resize(mesh.node_count());
  mesh.centres = 0;
  mesh.periods.clear();
  mesh.images.clear();
}

/// Finds the simplices, the adjacent cells and the boundary, but not its sides.
void split(MeshDomain& domain) {
  Mesh& mesh = domain.mesh;
  reset(mesh);
  const Comm& comm = domain.comm();
  if (domain.on_nodes() && comm.any(std::ranges::count(mesh.types, CellType::polyhedron) > 0)) {
    refuse(
        "the mesh has polyhedra, which need values on cells, and these are on its nodes. Give the "
        "cell values, or split the cells into tetrahedra");
  }
  // With values on cells, only corners get a balance: one value cannot also balance the nodes on
  // the cell's edges.
  const bool has_centres =
      !domain.on_nodes() && comm.any(std::ranges::any_of(mesh.types, is_polytope));
  comm.fail_together([&] {
    domain.simplices =
        has_centres ? split_round_centres(mesh) : split_cells(mesh, !domain.on_nodes());
    if (!mesh.triangulated) require_volumes(mesh, domain.simplices);
  });
  domain.adjacent_cells.clear();
  domain.boundary.clear();
  for (const SimplexFace& face :
       orient(mesh, domain.simplices, domain.on_nodes() ? nullptr : &domain.adjacent_cells)) {
    const Simplex& simplex = domain.simplices[face.slot / 4];
    domain.boundary.push_back(
        {face.nodes, simplex.cell, outward_area(mesh, simplex, face.slot % 4)});
  }
}

std::vector<double> value_volumes(const MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  const SeamNodes seam(mesh);
  std::vector<double> sums(domain.held_values().size());
  for (const Simplex& simplex : domain.simplices) {
    const double corner_volume = domain.volume(simplex) / (mesh.dimension + 1);
    if (!domain.on_nodes()) {
      sums[simplex.cell] += (mesh.dimension + 1) * mean_girth(mesh, simplex) * corner_volume;
      continue;
    }
    for (const Index node : domain.corners(simplex)) {
      const double girth = girth_round(mesh, simplex, node);
      seam.for_each_copy(
          node, [&](Index copy, double share) { sums[copy] += share * girth * corner_volume; });
    }
  }
  return sums;
}

}  // namespace

std::array<Point, 2> require_sound_nodes(const Comm& comm, const Mesh& mesh) {
  if (!comm.any(mesh.cell_count() > 0))
    refuse("the mesh has no cells. Give it some, or give the points alone");
  const Index nodes = std::ssize(mesh.points);
  Point high{-INFINITY, -INFINITY, -INFINITY};
  Point negated_low = high;
  comm.fail_together([&] {
    for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
      for (const Index node : mesh.cell(cell)) {
        if (node < 0 || node >= nodes) {
          refuse(
              "cell {} has the node index {}, which is out of range: the mesh has {} nodes. Check "
              "that the cells belong to these points",
              mesh.cell_number(cell), node, nodes);
        }
        const Point& point = mesh.points[node];
        if (!std::isfinite(point[0] + point[1] + point[2]))
          refuse("node {} of the mesh is not finite. Repair it", node);
        for (int a = 0; a < 3; ++a) {
          negated_low.at(a) = std::max(negated_low.at(a), -point.at(a));
          high.at(a) = std::max(high.at(a), point.at(a));
        }
      }
    }
  });
  comm.max_each(negated_low);
  comm.max_each(high);
  const Point low = -1.0 * negated_low;
  if (mesh.dimension == 2 && high[2] - low[2] > 1e-6 * length(high - low)) {
    refuse(
        "the mesh has 2-D cells, but its z runs from {:.6g} to {:.6g}. Flow on a surface is not "
        "handled: give a mesh in the x-y plane, or one with 3-D cells",
        low[2], high[2]);
  }
  return {low, high};
}

MeshDomain::MeshDomain(Mesh source, Location value_location, const Shape& value_shape,
                       std::map<std::string, Side> side_kinds)
    : mesh(std::move(source)),
      location(value_location),
      shape(value_shape),
      kinds(std::move(side_kinds)) {
  if (!mesh.part || comm().size() == 1) {
    mesh.part = std::make_shared<const MeshPart>(
        MeshPart{HeldItems(mesh.node_count()), HeldItems(mesh.cell_count())});
  }
  box = require_sound_nodes(comm(), mesh);
  std::set<std::string> side_names;
  const auto refresh = [&] {
    split(*this);
    side_names = assign_sides(*this);
  };
  refresh();
  const std::vector<std::string> notes =
      mesh.triangulated ? std::vector<std::string>() : close_inner_boundary(*this, refresh);
  if (!mesh.triangulated) comm().fail_together([&] { require_no_stray_cells(*this); });
  require_known_sides(*this, side_names);
  std::optional<Periodicity> periodicity;
  if (std::ranges::count(sides, Side::periodic, &NamedSide::kind) > 0) {
    periodicity = match_periodic_sides(*this);
    refresh();
  }
  if (mesh.triangulated) straighten_slip_walls(*this);
  if (periodicity)
    comm().fail_together([&] { join_periodic_sides(*this, std::move(*periodicity)); });
  advice.insert(advice.end(), notes.begin(), notes.end());

  for (const auto& [a, b] : periodic_faces) {
    if (!on_nodes()) adjacent_cells.emplace_back(std::minmax(a.cell, b.cell));
  }
  make_distinct(adjacent_cells);
  held_points = has_centres() ? held_nodes().followed_by(held_cells()) : held_nodes();
  volumes = value_volumes(*this);
}

Range MeshDomain::slab() const { return FlatLayout(comm(), {shape}).own(); }

std::vector<Point> MeshDomain::positions() const {
  std::vector<Point> places(held_values().size());
  for (Index value = 0; value < std::ssize(places); ++value) places[value] = position(value);
  return places;
}

std::vector<std::pair<Index, Index>> MeshDomain::neighbours() const {
  if (!on_nodes()) return adjacent_cells;
  const Lists round_nodes = simplices_by_node(*this);
  std::vector<std::pair<Index, Index>> pairs;
  std::vector<Index> paired_with(mesh.points.size(), -1);
  for (Index node = 0; node < mesh.node_count(); ++node) {
    for (const Index s : round_nodes[node]) {
      for (const Index other : corners(simplices[s])) {
        if (other > node && std::exchange(paired_with[other], node) != node)
          pairs.emplace_back(node, other);
      }
    }
  }
  return pairs;
}

Lists simplices_by_node(const MeshDomain& domain) {
  return {std::ssize(domain.mesh.points), [&](const auto& add) {
            for (Index s = 0; s < std::ssize(domain.simplices); ++s) {
              for (const Index node : domain.corners(domain.simplices[s])) add(node, s);
            }
          }};
}

std::vector<char> used_values(const MeshDomain& domain) {
  std::vector<char> is_used = domain.on_nodes() ? domain.mesh.used_points() : std::vector<char>();
  is_used.resize(domain.held_values().size(), 1);
  return is_used;
}

Point MeshDomain::centre(std::span<const Index> nodes) const {
  Point sum{};
  for (const Index node : nodes) sum = sum + mesh.offset(nodes[0], node);
  return mesh.points[nodes[0]] + 1.0 / static_cast<double>(nodes.size()) * sum;
}

}  // namespace divfree
