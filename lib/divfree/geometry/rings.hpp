#pragma once

// Integrals over the simplices of a mesh that count the girth g of each place. If the mesh is
// axisymmetric, g is 2πr and each triangle stands for a ring. Otherwise g is 1. Below, φₖ is the
// linear function of corner k.

#include <array>
#include <vector>

#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// The name of the side that lies on the axis of symmetry. Its kind is wall.
inline constexpr const char* axis_name = "axis";
[[nodiscard]] inline bool is_axis(const NamedSide& side, const Metric& metric) {
  return metric.is_axisymmetric() && side.name == axis_name;
}

/// The directions of a mesh's coordinates for a curl. Stokes's takes the axis of symmetry for x and
/// the radius for y.
[[nodiscard]] std::vector<int> curl_directions(const Mesh& mesh);

/// The mean of g over a simplex.
[[nodiscard]] inline double mean_girth(const Mesh& mesh, const Simplex& simplex) {
  if (!mesh.metric.is_curved()) return 1;
  const auto at = [&](int k) { return mesh.girth(mesh.points[simplex.nodes.at(k)]); };
  return (at(0) + at(1) + at(2)) / 3;
}

/// The mean of g over a simplex, weighted by the φ of one of its nodes.
[[nodiscard]] inline double girth_round(const Mesh& mesh, const Simplex& simplex, Index node) {
  if (!mesh.metric.is_curved()) return 1;
  return (3 * mean_girth(mesh, simplex) + mesh.girth(mesh.points[node])) / 4;
}

/// Values on nodes are taken to be linear in s = πr² and z, with the radial component times g, as
/// on a grid. The divergence is then the planar one. This takes the area of the edge between two
/// nodes to the flux through it, per unit of the vector at `node`.
[[nodiscard]] Point ring_area(const Mesh& mesh, Point area, Index first, Index second, Index node);
[[nodiscard]] inline Point ring_area(const Mesh& mesh, const BoundaryFace& face, Index node) {
  return ring_area(mesh, face.area, face.nodes[0], face.nodes[1], node);
}

/// The slope of g, which is 2π along the radius.
[[nodiscard]] Point girth_gradient(const Mesh& mesh);

/// ∫ g ∇φₖ for each corner of a simplex. The sums over a quadrilateral's two triangles do not
/// depend on which diagonal splits it.
[[nodiscard]] std::array<Point, 4> ring_gradients(const MeshDomain& domain, const Simplex& simplex);

/// The weight of each corner's value in ∫ ∇ψ over a simplex, for a stream function ψ. Stokes's is
/// taken to be linear in r² along each edge, as that of a uniform flow is.
[[nodiscard]] std::array<Point, 4> stream_gradients(const Mesh& mesh, const Simplex& simplex);

}  // namespace divfree
