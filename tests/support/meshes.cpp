#include "support/meshes.hpp"

#include <numeric>
#include <random>

#include "divfree/geometry/structured.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree::test {
namespace {

using namespace vector3;

/// Returns the cells into which a square or cube is cut, as lists of its corners. Corner 8 is the
/// centre.
std::vector<std::vector<int>> parts(CellType linear) {
  switch (linear) {
    case CellType::triangle:
      return {{0, 1, 2}, {0, 3, 2}};
    case CellType::quadrilateral:
      return {{0, 1, 2, 3}};
    case CellType::tetrahedron:
      return {{0, 1, 2, 6}, {0, 1, 5, 6}, {0, 3, 2, 6}, {0, 3, 7, 6}, {0, 4, 5, 6}, {0, 4, 7, 6}};
    case CellType::prism:
      return {{0, 1, 2, 4, 5, 6}, {0, 2, 3, 4, 6, 7}};
    case CellType::pyramid:
      return {{0, 1, 2, 3, 8}, {4, 5, 6, 7, 8}, {0, 1, 5, 4, 8},
              {1, 2, 6, 5, 8}, {2, 3, 7, 6, 8}, {3, 0, 4, 7, 8}};
    default:
      return {{0, 1, 2, 3, 4, 5, 6, 7}};
  }
}

Mesh jittered_lattice(int dimension, Index n, double jitter, std::mt19937& random) {
  std::vector<Point> points(dimension == 2 ? (n + 1) * (n + 1) : (n + 1) * (n + 1) * (n + 1));
  for (Index k = 0; k < std::ssize(points); ++k) {
    Index rest = k;
    for (int a = dimension - 1; a >= 0; --a, rest /= n + 1) {
      const Index i = rest % (n + 1);
      const double shift =
          i % n == 0 ? 0 : jitter * (static_cast<double>(random() % 2001) / 1000 - 1);
      points[k].at(a) = (static_cast<double>(i) + shift) / static_cast<double>(n);
    }
  }
  return structured_mesh(points, std::vector(dimension, n + 1), "");
}

}  // namespace

Mesh box_mesh(CellType type, Index n, double jitter, int seed) {
  std::mt19937 random(seed);
  const Mesh lattice = jittered_lattice(shape_of(type).dimension, n, jitter, random);
  Mesh mesh{.dimension = lattice.dimension, .points = lattice.points};
  std::map<std::vector<Index>, Index> means;
  const auto mean_of = [&](std::vector<Index> nodes) {
    if (nodes.size() == 1) return nodes[0];
    std::ranges::sort(nodes);
    Point sum{};
    for (const Index node : nodes)
      sum = sum + 1.0 / static_cast<double>(nodes.size()) * mesh.points[node];
    const auto [entry, is_new] = means.emplace(nodes, mesh.points.size());
    if (is_new) mesh.points.push_back(sum);
    return entry->second;
  };
  const std::map<CellType, CellType> companions{{CellType::pyramid, CellType::hexahedron},
                                                {CellType::pyramid13, CellType::hexahedron20},
                                                {CellType::pyramid14, CellType::hexahedron27}};
  for (Index k = 0; k < lattice.cell_count(); ++k) {
    const CellShape& shape =
        shape_of(companions.contains(type) && k % 2 == 1 ? companions.at(type) : type);
    std::vector<Index> corners(lattice.cell(k).begin(), lattice.cell(k).end());
    if (shape.linear == CellType::pyramid) corners.push_back(mean_of(corners));
    for (const std::vector<int>& part : parts(shape.linear)) {
      std::vector<Index> nodes;
      for (const std::vector<int>& parents : shape.nodes) {
        std::vector<Index> chosen;
        for (const int parent : parents) chosen.push_back(corners[part[parent]]);
        nodes.push_back(mean_of(chosen));
      }
      mesh.add_cell(shape.type, nodes);
    }
  }
  std::vector<Index> numbers(mesh.points.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, random);
  const std::vector<Point> points = mesh.points;
  for (std::size_t k = 0; k < points.size(); ++k) mesh.points[numbers[k]] = points[k];
  for (Index& node : mesh.nodes) node = numbers[node];
  return mesh;
}

MeshDomain mesh_domain(const Mesh& mesh, Location location,
                       const std::map<std::string, Side>& kinds) {
  return {mesh,
          location,
          {location == Location::nodes ? std::ssize(mesh.points) : mesh.cell_count(), 1, 1},
          kinds};
}

Field sample(const Comm& comm, const MeshDomain& domain,
             const std::function<double(int, const Point&)>& formula) {
  // The domain may be whole, or shared among the ranks.
  const std::vector<Point> places =
      concatenate(domain.comm(), domain.to_slabs()(domain.positions()));
  Field field;
  for (int c = 0; c < domain.mesh.dimension; ++c) {
    Slab& values = field.emplace_back(comm, domain.shape);
    for (Index k = values.planes().begin; k < values.planes().end; ++k)
      values(k, 0) = formula(c, places[k]);
  }
  return field;
}

}  // namespace divfree::test
