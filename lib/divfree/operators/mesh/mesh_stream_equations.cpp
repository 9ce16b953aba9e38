#include <cmath>

#include "divfree/base/disjoint_sets.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/operators/stream_equations.hpp"

namespace divfree {
namespace {

/// For each node, the corners whose mean gives its value. That is the node itself, unless
/// it lies between the corners of a cell or is a copy on a seam. A node that is in no cell has
/// none.
std::vector<std::vector<Index>> corners_of_nodes(const Mesh& mesh) {
  std::vector<std::vector<Index>> corners(mesh.node_count());
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    const std::span<const Index> members = mesh.cell(cell);
    for (std::size_t k = 0; k < members.size(); ++k) {
      if (!corners[members[k]].empty()) continue;
      if (is_polytope(mesh.types[cell])) {
        corners[members[k]] = {members[k]};
        continue;
      }
      for (const int corner : shape_of(mesh.types[cell]).nodes[k])
        corners[members[k]].push_back(members[corner]);
    }
  }
  for (const auto& [copy, node] : mesh.copies) corners[copy] = {node};
  return corners;
}

StreamEquations on_triangles(const Comm& comm, const MeshDomain& domain, const Shape& node_shape) {
  const Mesh& mesh = domain.mesh;
  StreamEquations out{node_shape, {comm, std::vector(2, domain.shape)}};
  // All the nodes of a wall share the unknown of the wall's first node.
  const HeldItems& nodes = domain.held_nodes();
  DisjointSets unknowns(nodes.size());
  for (const BoundaryFace& face : domain.boundary) {
    if (is_wall(domain.sides[face.side].kind)) unknowns.join(face.nodes[0], face.nodes[1]);
  }
  DisjointSets pieces = unknowns;
  const std::vector<CurlTerm> curl = curl_terms(curl_directions(mesh));
  for (const Simplex& simplex : domain.simplices) {
    const double area = signed_volume(mesh, simplex);
    if (area == 0) continue;
    for (const Index node : domain.corners(simplex)) pieces.join(simplex.nodes[0], node);
    if (!domain.held_cells().owns(simplex.cell)) continue;
    const std::array<Point, 4> gradients = stream_gradients(mesh, simplex);
    const double radius = mean_girth(mesh, simplex) / mesh.metric.volume(1);
    const double root = std::sqrt(std::abs(area) * radius);
    for (const auto& [from, to, axis, sign] : curl) {
      for (int k = 0; k < 3; ++k) {
        out.differences.add(nodes.number(unknowns.find(simplex.nodes.at(k))),
                            root * sign * gradients.at(k).at(axis) / (area * radius));
      }
      out.fluxes.add(out.flow.number(to, mesh.cell_number(simplex.cell)), root);
      out.end_equation();
    }
  }
  const std::vector<Index> first_nodes = nodes.merge_sets(std::move(pieces));
  const std::vector<std::vector<Index>> corners = corners_of_nodes(mesh);
  for (Index node = 0; node < nodes.size(); ++node) {
    // Each connected piece of the mesh has a free constant, which is set to zero. So are the unused
    // unknowns of a wall's other nodes.
    const Index number = nodes.number(node);
    if (nodes.owns(node) && (first_nodes[node] == number || unknowns.find(node) != node))
      out.set_to_zero(number);
    for (const Index corner : corners[node])
      out.to_points.add(unknowns.find(corner), 1 / static_cast<double>(corners[node].size()));
    out.to_points.end_row();
  }
  out.to_points = nodes.to_slabs(node_shape)(nodes.with_numbers(std::move(out.to_points)));
  return out;
}

}  // namespace

StreamEquations stream_equations(const Comm& comm, const MeshDomain& domain,
                                 const Shape& node_shape) {
  if (!domain.has_centres() && domain.periodic_faces.empty())
    return on_triangles(comm, domain, node_shape);
  // ψ has no value at a centre, so the cells are split as for values on nodes. It jumps by the flux
  // between two periodic sides, so those are left open.
  std::map<std::string, Side> kinds = domain.kinds;
  for (auto& [name, kind] : kinds) kind = kind == Side::periodic ? Side::open : kind;
  const Location location = domain.has_centres() ? Location::nodes : domain.location;
  return on_triangles(comm, {domain.mesh, location, domain.shape, kinds}, node_shape);
}

}  // namespace divfree
