#include "divfree/geometry/triangulation/lattice_cells.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace divfree {
namespace {

using Site = std::array<Index, 3>;

struct Lattice {
  Site shape{1, 1, 1};
  std::vector<Site> locations;  ///< The site of each point.
  std::vector<Index> nodes;     ///< The point at each site, or −1 if the site is empty.

  [[nodiscard]] Index offset(Site s) const { return (s[0] * shape[1] + s[1]) * shape[2] + s[2]; }
  [[nodiscard]] Index at(Site s) const {
    for (int a = 0; a < 3; ++a) {
      if (s[a] < 0 || s[a] >= shape[a]) return -1;
    }
    return nodes[offset(s)];
  }
  /// How many of the two sites next to s along an axis have a point.
  [[nodiscard]] int neighbours(Site s, int axis) const {
    Site before = s;
    --before[axis];
    ++s[axis];
    return (at(before) >= 0) + (at(s) >= 0);
  }
  void for_each_site(const auto& visit) const {
    for (Index i = 0; i < shape[0]; ++i) {
      for (Index j = 0; j < shape[1]; ++j) {
        for (Index k = 0; k < shape[2]; ++k) visit(Site{i, j, k});
      }
    }
  }
};

/// Returns the positions of the lattice's lines along an axis. Coordinates that differ by no more
/// than `rounding` form one line, at the lowest of them.
std::vector<double> lines(const Cloud& cloud, int axis, double rounding) {
  std::vector<double> x;
  for (const Point& p : cloud.points) x.push_back(p[axis]);
  std::ranges::sort(x);
  double widest = 0;
  for (Index i = 1; i < cloud.size(); ++i) widest = std::max(widest, x[i] - x[i - 1]);
  // Far from the origin, float64 lines may be closer than float32 could tell apart.
  const double near = std::min(rounding, 0.05 * widest);
  std::vector<double> starts{x[0]};
  for (const double value : x) {
    if (value - starts.back() > near) starts.push_back(value);
  }
  return starts;
}

std::optional<Lattice> find_lattice(const Cloud& cloud, const Point& rounding) {
  Lattice lattice;
  lattice.locations.resize(cloud.size());
  Index size = 1;
  for (int a = 0; a < cloud.dimension; ++a) {
    const std::vector<double> starts = lines(cloud, a, rounding[a]);
    lattice.shape[a] = std::ssize(starts);
    size *= lattice.shape[a];
    // Points that fill less than a twentieth of the sites are not taken for a lattice.
    if (size > 20 * cloud.size()) return {};
    for (Index i = 0; i < cloud.size(); ++i) {
      lattice.locations[i][a] =
          std::ranges::upper_bound(starts, cloud.points[i][a]) - starts.begin() - 1;
    }
  }
  lattice.nodes.assign(size, -1);
  for (Index i = 0; i < cloud.size(); ++i) {
    Index& node = lattice.nodes[lattice.offset(lattice.locations[i])];
    if (node >= 0) return {};
    node = i;
  }
  return lattice;
}

std::optional<Lattice> find_lattice(const Cloud& cloud) {
  auto lattice = find_lattice(cloud, cloud.rounding);
  if (!lattice) lattice = find_lattice(cloud, {});
  return lattice;
}

/// Counts the signs that a cloud is a random sample of a lattice, or a lattice with added or
/// coarser points.
struct Flaws {
  Index lone_points = 0;  ///< Points whose neighbouring sites are all empty.
  Index lone_gaps = 0;    ///< Empty sites whose neighbouring sites all have a point.
  Index slits = 0;        ///< Empty sites between two points.

  /// One or two lone gaps may be small obstacles, but more mean that points were dropped at random.
  [[nodiscard]] bool thinned() const { return lone_gaps > 2; }
};

Flaws find_flaws(const Lattice& lattice, int dimension) {
  Flaws flaws;
  lattice.for_each_site([&](Site s) {
    int around = 0;
    bool between = false;
    for (int a = 0; a < dimension; ++a) {
      const int count = lattice.neighbours(s, a);
      around += count;
      between = between || count == 2;
    }
    if (lattice.at(s) >= 0) {
      flaws.lone_points += around == 0;
    } else {
      flaws.lone_gaps += around == 2 * dimension;
      flaws.slits += between;
    }
  });
  return flaws;
}

}  // namespace

bool is_thinned_lattice(const Cloud& cloud) {
  const auto lattice = find_lattice(cloud);
  return lattice && find_flaws(*lattice, cloud.dimension).thinned();
}

std::optional<Mesh> lattice_cells(const Cloud& cloud) {
  const auto lattice = find_lattice(cloud);
  if (!lattice) return {};
  const Flaws flaws = find_flaws(*lattice, cloud.dimension);
  if (flaws.lone_points > 0 || flaws.thinned() || flaws.slits > 2 + cloud.size() / 50) return {};

  constexpr std::array<Site, 8> corners{
      {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}}};
  const bool is_2d = cloud.dimension == 2;
  Mesh mesh;
  std::vector<Index> cell;
  lattice->for_each_site([&](Site s) {
    cell.clear();
    for (const Site& c : std::span(corners).first(is_2d ? 4 : 8)) {
      const Index node = lattice->at({s[0] + c[0], s[1] + c[1], s[2] + c[2]});
      if (node >= 0) cell.push_back(node);
    }
    if (cell.size() == 8) mesh.add_cell(CellType::hexahedron, cell);
    if (is_2d && cell.size() == 4) mesh.add_cell(CellType::quadrilateral, cell);
    if (is_2d && cell.size() == 3) mesh.add_cell(CellType::triangle, cell);
  });
  std::vector<bool> used(cloud.size());
  for (const Index node : mesh.nodes) used[node] = true;
  // The cells are rejected if they leave more than a twentieth of the points unused.
  if (20 * std::count(used.begin(), used.end(), false) > cloud.size()) return {};
  return mesh;
}

}  // namespace divfree
