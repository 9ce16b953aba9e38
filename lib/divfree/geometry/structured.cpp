#include "divfree/geometry/structured.hpp"

#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// The mean of the unit steps along an index axis, and of their magnitudes.
struct Heading {
  Point signed_mean{};
  Point mean{};
};

Heading heading(const std::vector<Point>& points, Index extent, Index stride) {
  Heading result;
  for (Index k = 0; k < std::ssize(points); ++k) {
    if (k / stride % extent == extent - 1) continue;
    const Point step = points[k + stride] - points[k];
    if (!(length(step) > 0)) continue;
    const Point unit = 1 / length(step) / static_cast<double>(points.size()) * step;
    result.signed_mean = result.signed_mean + unit;
    result.mean = result.mean + Point{std::abs(unit[0]), std::abs(unit[1]), std::abs(unit[2])};
  }
  return result;
}

std::string nearest_letters(const std::vector<Heading>& headings) {
  std::string letters = std::string("xyz").substr(0, headings.size());
  std::string best = letters;
  const auto fit = [&](const std::string& choice) {
    double sum = 0;
    for (std::size_t a = 0; a < headings.size(); ++a) sum += headings[a].mean.at(choice[a] - 'x');
    return sum;
  };
  while (std::ranges::next_permutation(letters).found)
    best = fit(letters) > fit(best) + 1e-3 ? letters : best;
  return best;
}

/// Joins the two ends of an index axis if they lie on each other, as an O-grid's do.
void close_seam(Mesh& mesh, Index extent, Index stride) {
  std::map<Index, Index> copies;
  for (Index node = 0; node < std::ssize(mesh.points); ++node) {
    if (node / stride % extent != 0) continue;
    const Index copy = node + (extent - 1) * stride;
    if (!(length(mesh.points[copy] - mesh.points[node]) <
          1e-3 * length(mesh.points[node + stride] - mesh.points[node])))
      return;
    copies[copy] = node;
  }
  mesh.copies = copies;
  mesh.use_originals();
}

}  // namespace

Mesh structured_mesh(std::vector<Point> points, const std::vector<Index>& shape,
                     std::string letters, Portion cells) {
  Mesh mesh{.dimension = static_cast<int>(shape.size()), .points = std::move(points)};
  std::vector<Index> strides(shape.size(), 1);
  for (int a = mesh.dimension - 2; a >= 0; --a) strides[a] = strides[a + 1] * shape[a + 1];
  std::vector<Heading> headings;
  for (int a = 0; a < mesh.dimension; ++a)
    headings.push_back(heading(mesh.points, shape[a], strides[a]));
  if (letters.empty()) letters = nearest_letters(headings);
  for (int a = 0; a < mesh.dimension; ++a) {
    const bool descends = headings[a].signed_mean.at(letters[a] - 'x') < -1e-3;
    for (const int end : {0, 1}) {
      mesh.tags.push_back({{{letters[a], (end == 0) != descends ? '-' : '+'},
                            {static_cast<char>('i' + a), end == 0 ? '-' : '+'}},
                           {},
                           {}});
    }
  }

  std::vector<Index> offsets{0, strides[0], strides[0] + strides[1], strides[1]};
  for (int k = 0; k < 4 && mesh.dimension == 3; ++k) offsets.push_back(offsets[k] + strides[2]);
  const Range first_nodes = cells.of(std::ssize(mesh.points));
  for (Index first = 0; first < std::ssize(mesh.points); ++first) {
    const auto index = [&](Index node, int a) { return node / strides[a] % shape[a]; };
    bool fits = true;
    for (int a = 0; a < mesh.dimension; ++a) fits = fits && index(first, a) + 1 < shape[a];
    if (!fits) continue;
    std::vector<Index> nodes = offsets;
    for (Index& node : nodes) node += first;
    if (first_nodes.contains(first))
      mesh.add_cell(mesh.dimension == 2 ? CellType::quadrilateral : CellType::hexahedron, nodes);
    for (int side = 0; side < 2 * mesh.dimension; ++side) {
      std::vector<Index> face;
      std::ranges::copy_if(nodes, std::back_inserter(face), [&](Index node) {
        return index(node, side / 2) == side % 2 * (shape[side / 2] - 1);
      });
      if (!face.empty()) mesh.tags[side].faces.push_back(face);
    }
  }
  for (int a = 0; a < mesh.dimension && mesh.copies.empty(); ++a)
    close_seam(mesh, shape[a], strides[a]);
  return mesh;
}

}  // namespace divfree
