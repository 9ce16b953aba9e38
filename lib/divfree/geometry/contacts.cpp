#include "divfree/geometry/contacts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "divfree/geometry/point_tree.hpp"
#include "divfree/geometry/polytopes.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// Where a mesh was refined along a curve, the small faces stand off from the large one. They may
/// do so by this share of its width.
constexpr double largest_bulge = 0.15;

void measure(const MeshDomain& domain, OuterFace& face) {
  const Mesh& mesh = domain.mesh;
  face.centre = domain.centre(face.nodes);
  face.area = length(face.normal);
  face.normal = 1 / face.area * face.normal;
  double longest = 0;
  for (const Index node : face.nodes)
    longest = std::max(longest, 2 * length(mesh.points[node] - face.centre));
  face.width = mesh.dimension == 2 ? face.area : face.area / longest;
  for (const Index node : mesh.cell(face.cell))
    face.depth = std::max(face.depth, inner(face.centre - mesh.points[node], face.normal));
}

/// Puts the boundary's triangles back together. Those with a node between the corners of a
/// second-order cell stay apart.
std::vector<OuterFace> outer_faces(const MeshDomain& domain) {
  std::vector<Index> order(domain.boundary.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index k) { return domain.boundary[k].cell; });
  std::vector<OuterFace> faces;
  CellFaces rings;
  std::size_t first_of_cell = 0;
  for (const Index k : order) {
    const BoundaryFace& piece = domain.boundary[k];
    if (faces.empty() || faces.back().cell != piece.cell) {
      rings = cell_faces(domain.mesh, piece.cell);
      first_of_cell = faces.size();
    }
    const std::span<const Index> corners = domain.corners(piece);
    const auto ring = std::ranges::find_if(rings, [&](const std::vector<Index>& nodes) {
      return std::ranges::all_of(corners,
                                 [&](Index n) { return std::ranges::count(nodes, n) > 0; });
    });
    std::vector<Index> nodes =
        ring == rings.end() ? std::vector(corners.begin(), corners.end()) : *ring;
    const std::span<OuterFace> known = std::span(faces).subspan(first_of_cell);
    if (const auto face = std::ranges::find(known, nodes, &OuterFace::nodes); face != known.end()) {
      face->normal = face->normal + piece.area;
    } else {
      faces.push_back({std::move(nodes), piece.cell, piece.side, {}, piece.area});
    }
  }
  std::erase_if(faces, [](const OuterFace& face) { return length(face.normal) == 0; });
  for (OuterFace& face : faces) measure(domain, face);
  return faces;
}

/// Whether a place is inside a convex face or on its rim, as seen along its normal.
bool is_over(const Mesh& mesh, const OuterFace& face, const Point& place) {
  const double rim = 1e-3 * face.width;
  if (mesh.dimension == 2)
    return length(cross(place - face.centre, face.normal)) < face.area / 2 + rim;
  Point from = mesh.points[face.nodes.back()];
  for (const Index node : face.nodes) {
    Point inward = cross(mesh.points[node] - from, face.normal);
    if (inner(inward, face.centre - from) < 0) inward = -1.0 * inward;
    if (inner(inward, place - from) < -rim * length(inward)) return false;
    from = mesh.points[node];
  }
  return true;
}

bool lies_on(const Mesh& mesh, const OuterFace& small, const OuterFace& large) {
  const double height = inner(small.centre - large.centre, large.normal);
  // The far side of a thin sheet of cells is also near, but it lies behind the face.
  return small.cell != large.cell && inner(small.normal, large.normal) < -0.8 &&
         small.area < 1.05 * large.area && height < largest_bulge * large.width &&
         -height < std::min(largest_bulge * large.width, large.depth / 2) &&
         is_over(mesh, large, small.centre);
}

/// Among thin cells, faces that are several layers away are near too. They lie behind others.
std::vector<OuterFace> without_hidden(const Mesh& mesh, const OuterFace& face,
                                      std::vector<OuterFace> covers) {
  std::ranges::stable_sort(covers, {}, [&](const OuterFace& cover) {
    return std::abs(inner(cover.centre - face.centre, face.normal));
  });
  std::vector<OuterFace> seen;
  for (OuterFace& cover : covers) {
    const auto hides = [&](const OuterFace& nearer) {
      return is_over(mesh, nearer, cover.centre) || is_over(mesh, cover, nearer.centre);
    };
    if (std::ranges::none_of(seen, hides)) seen.push_back(std::move(cover));
  }
  return seen;
}

}  // namespace

std::vector<Contact> find_contacts(const MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  const std::vector<OuterFace> faces = outer_faces(domain);
  std::vector<Point> centres;
  for (const OuterFace& face : faces) centres.push_back(face.centre);
  const PointTree tree(std::move(centres));
  std::vector<Contact> contacts;
  for (const OuterFace& face : faces) {
    std::array box{face.centre, face.centre};
    for (const Index node : face.nodes) {
      for (int a = 0; a < 3; ++a) {
        box[0].at(a) = std::min(box[0].at(a), mesh.points[node].at(a) - largest_bulge * face.width);
        box[1].at(a) = std::max(box[1].at(a), mesh.points[node].at(a) + largest_bulge * face.width);
      }
    }
    std::vector<OuterFace> covers;
    for (const Index k : tree.within(box)) {
      if (lies_on(mesh, faces[k], face)) covers.push_back(faces[k]);
    }
    if (!covers.empty()) contacts.push_back({face, without_hidden(mesh, face, std::move(covers))});
  }
  return contacts;
}

double same_place_tolerance(const OuterFace& a, const OuterFace& b) {
  return std::min({coordinate_rounding * (length(a.centre) + a.width),
                   0.1 * std::min(a.depth, b.depth), 0.05 * std::min(a.width, b.width)});
}

}  // namespace divfree
