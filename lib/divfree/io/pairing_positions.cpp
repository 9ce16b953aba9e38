#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "divfree/io/documents/view.hpp"
#include "divfree/io/layouts/node.hpp"
#include "divfree/io/mesh/mesh_file.hpp"
#include "divfree/io/pairing.hpp"

namespace divfree {
namespace {

namespace fs = std::filesystem;
using layouts::Node;

/// The x, y and z of every point, or for a grid, of the nodes along each axis.
using Positions = std::array<std::vector<double>, 3>;

Positions of_mesh(const fs::path& file) {
  Positions positions;
  for (const auto& point : read_mesh_points(file)) {
    for (int a = 0; a < 3; ++a) positions[a].push_back(point[a]);
  }
  return positions;
}

Positions of_point_cloud(const Node& points) {
  Positions positions;
  for (int a = 0; a < 3; ++a) {
    const std::string name = fmt::format("{}[c={}]", points.path(), a);
    positions[a] = read_small_array({points.file()}, name, "Points", Index{1} << 30).values;
  }
  return positions;
}

Positions of_grid(const Node& top) {
  const std::vector<double> extent = top.numbers("WholeExtent");
  const std::vector<double> steps = top.numbers("Spacing");
  const std::vector<double> origin = top.numbers("Origin");
  const bool is_image = extent.size() == 6 && steps.size() == 3 && origin.size() == 3;
  Positions positions;
  for (std::size_t a = 0; a < 3; ++a) {
    if (is_image) {
      positions[a] = {origin[a] + steps[a] * extent[2 * a],
                      origin[a] + steps[a] * extent[2 * a + 1]};
    } else if (const Node line = top / fmt::format("{}Coordinates", "XYZ"[a]); line.size() > 0) {
      positions[a] = line.line();
    }
  }
  return positions;
}

/// Empty for a file that is not of VTK's kinds or XDMF.
Positions positions_in(const fs::path& file, const FieldSpec& spec) {
  if (documents::is_document(file)) return of_mesh(file);
  const Node top = Node::open(file) / "VTKHDF";
  if (!top) return {};
  const Node points = top / "Points";
  if (!points) return of_grid(top);
  return spec.read.mesh && top / "Connectivity" ? of_mesh(file) : of_point_cloud(points);
}

/// The rounding of 6 digits, unless that is more than 1% of the domain, and at least that of
/// float32.
double tolerance(const Positions& positions, std::size_t axis) {
  double span = 0;
  double largest = 0;
  for (std::size_t a = 0; a < 3; ++a) {
    if (positions[a].empty()) continue;
    const auto [low, high] = std::ranges::minmax(positions[a]);
    span = std::max(span, high - low);
    if (a == axis) largest = std::max(std::abs(low), std::abs(high));
  }
  largest = std::max(largest, span);
  return std::max(std::min(1e-5 * largest, 0.01 * span),
                  std::numeric_limits<float>::epsilon() * largest);
}

}  // namespace

void require_same_positions(const FieldSpec& spec, const StoredArray& other,
                            std::string_view option) {
  fs::path home = spec.field.arrays[0].file;
  if (fs::equivalent(home, other.file)) return;
  if (documents::is_document(home) && documents::is_document(other.file) &&
      documents::contents_of(home).mesh == documents::contents_of(other.file).mesh)
    return;
  const Positions own = positions_in(other.file, spec);
  if (own == Positions()) return;
  Positions known = positions_in(home, spec);
  if (known == Positions() && spec.read.mesh) {
    home = *spec.read.mesh;
    known = of_mesh(home);
  }
  for (std::size_t a = 0; a < 3; ++a) {
    // Values on other numbers of points are refused for their shapes.
    if (own[a].size() != known[a].size()) continue;
    const double allowed = tolerance(known, a);
    for (std::size_t k = 0; k < own[a].size(); ++k) {
      if (std::abs(own[a][k] - known[a][k]) <= allowed) continue;
      refuse(
          "{}: the points of '{}' and '{}' disagree: entry {} has {} = {:.9g} and {:.9g}. Save "
          "both on the same points, in the same order and unit",
          option, other.file.string(), home.string(), k, "xyz"[a], own[a][k], known[a][k]);
    }
  }
}

}  // namespace divfree
