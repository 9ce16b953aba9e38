#include "divfree/geometry/simplices.hpp"

#include <map>
#include <set>

#include "divfree/geometry/polytopes.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Nodes = std::vector<int>;
/// A convex part of a cell, by its faces, which run anticlockwise as seen from outside.
using Part = std::vector<Nodes>;

std::vector<Point> reference_nodes(const CellShape& shape) {
  using enum CellType;
  static const std::map<CellType, std::vector<Point>> corners{
      {triangle, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}},
      {quadrilateral, {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}},
      {tetrahedron, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
      {hexahedron,
       {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}}},
      {prism, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}}},
      {pyramid, {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0.5, 0.5, 1}}}};
  std::vector<Point> points;
  for (const Nodes& mean_of : shape.nodes) {
    Point sum{};
    for (const int corner : mean_of) sum = sum + corners.at(shape.linear)[corner];
    points.push_back(1.0 / static_cast<double>(mean_of.size()) * sum);
  }
  return points;
}

/// A second-order cell is divided into one part at each corner, and the parts that remain between
/// those.
std::vector<Nodes> part_nodes(const CellShape& shape) {
  const int corners = static_cast<int>(shape_of(shape.linear).nodes.size());
  Nodes all(shape.nodes.size());
  for (int k = 0; k < std::ssize(all); ++k) all[k] = k;
  if (shape.type == shape.linear) return {all};
  std::vector<Nodes> parts(corners);
  for (const int k : all) {
    for (const int corner : shape.nodes[k]) parts[corner].push_back(k);
  }
  if (shape.type == CellType::prism18) {
    parts.insert(parts.end(), {{6, 7, 8, 15, 16, 17}, {9, 10, 11, 15, 16, 17}});
  } else if (shape.type == CellType::pyramid14) {
    parts.insert(
        parts.end(),
        {{9, 10, 11, 12, 13}, {5, 9, 10, 13}, {6, 10, 11, 13}, {7, 11, 12, 13}, {8, 12, 9, 13}});
  } else if (shape.type != CellType::quadrilateral9 && shape.type != CellType::hexahedron27) {
    parts.emplace_back(all.begin() + corners, all.end());
  }
  return parts;
}

Nodes anticlockwise(Nodes face, const std::vector<Point>& points, const Point& normal) {
  Point centre{};
  for (const int k : face) centre = centre + 1.0 / static_cast<double>(face.size()) * points[k];
  const Point first = points[face[0]] - centre;
  const Point second = cross(1 / length(normal) * normal, first);
  std::ranges::sort(face, {}, [&](int k) {
    return std::atan2(inner(points[k] - centre, second), inner(points[k] - centre, first));
  });
  return face;
}

/// The reference nodes are multiples of 1/4, so these tests are exact.
Part convex_hull(const Nodes& nodes, const std::vector<Point>& points, int dimension) {
  Part part;
  if (dimension == 2) {
    const Nodes polygon = anticlockwise(nodes, points, {0, 0, 1});
    for (std::size_t k = 0; k < polygon.size(); ++k)
      part.push_back({polygon[k], polygon[(k + 1) % polygon.size()]});
    return part;
  }
  std::set<Nodes> seen;
  const std::size_t n = nodes.size();
  for (std::size_t triple = 0; triple < n * n * n; ++triple) {
    const Point& origin = points[nodes[triple % n]];
    const Point normal =
        cross(points[nodes[triple / n % n]] - origin, points[nodes[triple / n / n]] - origin);
    const auto height = [&](int k) { return inner(points[k] - origin, normal); };
    if (length(normal) == 0 || height(std::ranges::max(nodes, {}, height)) > 0) continue;
    Nodes face;
    std::ranges::copy_if(nodes, std::back_inserter(face), [&](int k) { return height(k) == 0; });
    if (seen.insert(face).second) part.push_back(anticlockwise(face, points, normal));
  }
  return part;
}

const std::vector<Part>& parts_of(CellType type) {
  static const std::map<CellType, std::vector<Part>> table = [] {
    std::map<CellType, std::vector<Part>> parts;
    for (const CellShape& shape : cell_shapes()) {
      for (const Nodes& nodes : part_nodes(shape)) {
        parts[shape.type].push_back(convex_hull(nodes, reference_nodes(shape), shape.dimension));
      }
    }
    return parts;
  }();
  return table.at(type);
}

/// Joins the part's lowest node to each face that it is not on, and fans each face out from its own
/// lowest node. A face is then cut alike from both sides.
void split_part(const Mesh& mesh, Index cell, const Part& part, std::vector<Simplex>& simplices) {
  const std::span<const Index> nodes = mesh.cell(cell);
  const auto place = [&](int k) { return std::tie(mesh.points[nodes[k]], nodes[k]); };
  int apex = part[0][0];
  for (const Nodes& face : part)
    apex = std::ranges::min(apex, std::ranges::min(face, {}, place), {}, place);
  for (const Nodes& face : part) {
    if (std::ranges::any_of(face, [&](int k) { return nodes[k] == nodes[apex]; })) continue;
    const std::size_t lowest =
        mesh.dimension == 2 ? 0 : std::ranges::min_element(face, {}, place) - face.begin();
    const auto node = [&](std::size_t k) { return nodes[face[(lowest + k) % face.size()]]; };
    for (std::size_t k = 1; k + mesh.dimension - 2 < face.size(); ++k) {
      const Simplex simplex{{nodes[apex], node(0), node(k), mesh.dimension == 2 ? -1 : node(k + 1)},
                            cell};
      // A cell may repeat nodes, as a hexahedron that stands for a prism does.
      const auto& n = simplex.nodes;
      if (n[1] != n[2] && n[2] != n[3] && n[1] != n[3]) simplices.push_back(simplex);
    }
  }
}

}  // namespace

const std::vector<Nodes>& faces_of_shape(CellType linear) { return parts_of(linear)[0]; }

std::vector<Simplex> split_cells(const Mesh& mesh, bool corners_only) {
  std::vector<Simplex> simplices;
  simplices.reserve(mesh.cell_count());
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    if (mesh.types[cell] == CellType::polygon) {
      const std::span<const Index> ring = mesh.cell(cell);
      for (const auto& [a, b, c] : triangulate_ring(mesh, {ring.begin(), ring.end()}))
        simplices.push_back({{a, b, c, -1}, cell});
      continue;
    }
    const CellType type = corners_only ? shape_of(mesh.types[cell]).linear : mesh.types[cell];
    if (type == CellType::triangle || type == CellType::tetrahedron) {
      Simplex& simplex = simplices.emplace_back(Simplex{{-1, -1, -1, -1}, cell});
      std::ranges::copy(mesh.cell(cell).first(mesh.dimension + 1), simplex.nodes.begin());
      continue;
    }
    for (const Part& part : parts_of(type)) split_part(mesh, cell, part, simplices);
  }
  return simplices;
}

}  // namespace divfree
