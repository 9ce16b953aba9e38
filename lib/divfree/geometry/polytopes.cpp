#include "divfree/geometry/polytopes.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "divfree/base/disjoint_sets.hpp"
#include "divfree/base/error.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// A cell may repeat nodes, as a hexahedron that stands for a prism does.
void drop_repeats(std::vector<Index>& ring) {
  ring.erase(std::ranges::unique(ring).begin(), ring.end());
  if (ring.size() > 1 && ring.front() == ring.back()) ring.pop_back();
}

/// Turns faces round until the two at each edge run along it in opposite senses.
void orient_faces(CellFaces& faces, Index cell) {
  struct Edge {
    std::pair<Index, Index> nodes;  ///< In rising order.
    Index face;
    bool rises;
  };
  std::vector<Edge> edges;
  for (Index f = 0; f < std::ssize(faces); ++f) {
    Index from = faces[f].back();
    for (const Index to : faces[f]) {
      edges.push_back({{std::min(from, to), std::max(from, to)}, f, from < to});
      from = to;
    }
  }
  std::ranges::sort(edges, {}, &Edge::nodes);
  // Item 2k is face k as it is, and item 2k + 1 is that face turned round.
  DisjointSets alike(2 * std::ssize(faces));
  bool is_closed = edges.size() % 2 == 0;
  for (std::size_t k = 0; is_closed && k < edges.size(); k += 2) {
    const Edge& a = edges[k];
    const Edge& b = edges[k + 1];
    const Index turn = a.rises == b.rises ? 1 : 0;
    alike.join(2 * a.face, 2 * b.face + turn);
    alike.join(2 * a.face + 1, 2 * b.face + 1 - turn);
    is_closed = a.nodes == b.nodes;
  }
  for (Index f = 0; f < std::ssize(faces); ++f) {
    if (alike.find(2 * f) == 1) std::ranges::reverse(faces[f]);
    is_closed = is_closed && alike.find(2 * f) + alike.find(2 * f + 1) == 1;
  }
  if (!is_closed) {
    refuse(
        "the faces of polyhedron {} do not form one closed surface, with two faces at each edge. "
        "Repair the mesh",
        cell);
  }
}

/// How good it is to cut off a corner of a ring: the better the triangle's shape, the higher. It is
/// negative if the corner is concave, or if the triangle holds another node.
double ear_quality(const Mesh& mesh, const std::vector<Index>& ring, std::size_t k,
                   const Point& normal) {
  const std::size_t n = ring.size();
  const auto from_corner = [&](std::size_t steps) {
    return mesh.points[ring[(k + steps) % n]] - mesh.points[ring[k]];
  };
  const Point next = from_corner(1);
  const Point last = from_corner(n - 1);
  const double area = inner(cross(next, last), normal);
  const double shape =
      area / (inner(next, next) + inner(last, last) + inner(next - last, next - last));
  if (!(area > 0)) return -2;
  // A node that is on the cut but for rounding would be left with a sliver.
  constexpr double margin = 1e-2;
  for (std::size_t steps = 2; steps + 1 < n; ++steps) {
    const double a = inner(cross(from_corner(steps), last), normal) / area;
    const double b = inner(cross(next, from_corner(steps)), normal) / area;
    if (a > 0 && b > 0 && a + b < 1 + margin) return shape - 1;
  }
  return shape;
}

}  // namespace

CellFaces cell_faces(const Mesh& mesh, Index cell) {
  const CellType type = mesh.types[cell];
  const std::span<const Index> corners = mesh.corners(cell);
  CellFaces faces;
  if (mesh.dimension == 2) {
    for (std::size_t k = 0; k < corners.size(); ++k)
      faces.push_back({corners[k], corners[(k + 1) % corners.size()]});
  } else if (type == CellType::polyhedron) {
    faces = mesh.polyhedron_faces(cell);
  } else {
    for (const std::vector<int>& places : faces_of_shape(shape_of(type).linear)) {
      std::vector<Index>& face = faces.emplace_back();
      for (const int place : places) face.push_back(corners[place]);
    }
  }
  std::ranges::for_each(faces, drop_repeats);
  std::erase_if(faces, [&](const auto& face) { return std::ssize(face) < mesh.dimension; });
  if (type == CellType::polyhedron) orient_faces(faces, mesh.cell_number(cell));
  return faces;
}

Point ring_area(const Mesh& mesh, std::span<const Index> ring) {
  const Point& first = mesh.points[ring[0]];
  Point sum{};
  for (std::size_t k = 2; k < ring.size(); ++k)
    sum = sum + cross(mesh.points[ring[k - 1]] - first, mesh.points[ring[k]] - first);
  return 0.5 * sum;
}

std::vector<std::array<Index, 3>> triangulate_ring(const Mesh& mesh, std::vector<Index> ring) {
  drop_repeats(ring);
  if (ring.size() < 3) return {};
  // Starting at the lowest node, towards the lower of its neighbours, settles ties and rounding.
  const auto place = [&](const Index& node) { return std::tie(mesh.points[node], node); };
  std::ranges::rotate(ring, std::ranges::min_element(ring, {}, place));
  const bool is_reversed = place(ring.back()) < place(ring[1]);
  if (is_reversed) std::reverse(ring.begin() + 1, ring.end());
  const Point area = ring_area(mesh, ring);
  const Point normal = 1 / length(area) * area;

  std::vector<std::array<Index, 3>> triangles;
  for (std::size_t n = ring.size(); n >= 3; --n) {
    std::size_t best = 0;
    double best_quality = -INFINITY;
    for (std::size_t k = 0; k < n && n > 3; ++k) {
      // A later corner must be clearly better, so that equal cells are cut alike.
      const double quality = ear_quality(mesh, ring, k, normal);
      if (quality <= best_quality + 1e-3 * std::abs(quality)) continue;
      best = k;
      best_quality = quality;
    }
    triangles.push_back({ring[(best + n - 1) % n], ring[best], ring[(best + 1) % n]});
    if (is_reversed) std::swap(triangles.back()[0], triangles.back()[2]);
    ring.erase(ring.begin() + static_cast<Index>(best));
  }
  return triangles;
}

std::vector<Simplex> split_round_centres(Mesh& mesh) {
  std::vector<Simplex> simplices;
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    const Index centre = std::ssize(mesh.points);
    const Point corner = mesh.points[mesh.cell(cell)[0]];
    mesh.points.push_back(corner);
    ++mesh.centres;
    const std::size_t first = simplices.size();
    for (std::vector<Index>& face : cell_faces(mesh, cell)) {
      if (mesh.dimension == 2) {
        simplices.push_back({{centre, face[0], face[1], -1}, cell});
        continue;
      }
      for (const auto& [a, b, c] : triangulate_ring(mesh, std::move(face)))
        simplices.push_back({{centre, a, b, c}, cell});
    }
    // The centre is still at a corner, but signed sums give the centroid from anywhere.
    double volume = 0;
    Point moment{};
    for (const Simplex& simplex : std::span(simplices).subspan(first)) {
      const double part = signed_volume(mesh, simplex);
      volume += part;
      for (int k = 1; k <= mesh.dimension; ++k)
        moment = moment + part / (mesh.dimension + 1) * (mesh.points[simplex.nodes.at(k)] - corner);
    }
    if (volume != 0) mesh.points.back() = corner + 1 / volume * moment;
  }
  return simplices;
}

}  // namespace divfree
