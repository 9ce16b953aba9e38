#include "divfree/geometry/rings.hpp"

#include <algorithm>
#include <numbers>

namespace divfree {

using namespace vector3;

std::vector<int> curl_directions(const Mesh& mesh) {
  if (mesh.dimension == 3) return {0, 1, 2};
  if (mesh.metric.is_curved() && mesh.radial_coordinate() == 0) return {1, 0};
  return {0, 1};
}

Point ring_area(const Mesh& mesh, Point area, Index first, Index second, Index node) {
  if (!mesh.metric.is_curved()) return area;
  const auto girth = [&](Index any) { return mesh.girth(mesh.points[any]); };
  area.at(mesh.radial_coordinate()) *= girth(node);
  area.at(1 - mesh.radial_coordinate()) *= (girth(first) + girth(second)) / 2;
  return area;
}

Point girth_gradient(const Mesh& mesh) {
  Point slope{};
  if (mesh.metric.is_curved()) slope.at(mesh.radial_coordinate()) = 2 * std::numbers::pi;
  return slope;
}

std::array<Point, 4> ring_gradients(const MeshDomain& domain, const Simplex& simplex) {
  const Mesh& mesh = domain.mesh;
  std::array<Point, 4> gradients = integrated_gradients(mesh, simplex);
  if (!mesh.metric.is_curved()) return gradients;
  for (Point& gradient : gradients) gradient = mean_girth(mesh, simplex) * gradient;
  const auto parts = std::ranges::equal_range(domain.simplices, simplex.cell, {}, &Simplex::cell);
  if (domain.has_centres() || parts.size() != 2) return gradients;
  // By parts, the integral is one round the cell, less ∇g ∫ φₖ. Only the second depends on the
  // diagonal, so it is replaced by a quarter of the cell for each corner.
  const double area = signed_volume(mesh, parts[0]) + signed_volume(mesh, parts[1]);
  for (int k = 0; k < 3; ++k) {
    const auto sharers = std::ranges::count_if(parts, [&](const Simplex& part) {
      return std::ranges::count(domain.corners(part), simplex.nodes.at(k)) > 0;
    });
    const double excess =
        signed_volume(mesh, simplex) / 3 - area / static_cast<double>(4 * sharers);
    gradients.at(k) = gradients.at(k) + excess * girth_gradient(mesh);
  }
  return gradients;
}

std::array<Point, 4> stream_gradients(const Mesh& mesh, const Simplex& simplex) {
  const std::array<Point, 4> linear = integrated_gradients(mesh, simplex);
  if (!mesh.metric.is_curved()) return linear;
  // The integral is the sum of each edge's mean of ψ times its outward area.
  std::array<Point, 4> weights{};
  for (int opposite = 0; opposite < 3; ++opposite) {
    const int a = (opposite + 1) % 3;
    const int b = (opposite + 2) % 3;
    const double at_a = mesh.girth(mesh.points[simplex.nodes.at(a)]);
    const double at_b = mesh.girth(mesh.points[simplex.nodes.at(b)]);
    const double share_of_b = at_a + at_b > 0 ? (2 * at_a + at_b) / (3 * (at_a + at_b)) : 0.5;
    const Point area = -2.0 * linear.at(opposite);
    weights.at(a) = weights.at(a) + (1 - share_of_b) * area;
    weights.at(b) = weights.at(b) + share_of_b * area;
  }
  return weights;
}

}  // namespace divfree
