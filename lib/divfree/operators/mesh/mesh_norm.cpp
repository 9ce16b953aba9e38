#include "divfree/operators/mesh/mesh_norm.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/geometry/point_tree.hpp"
#include "divfree/operators/mesh/mesh_nodes.hpp"
#include "divfree/operators/point_weights.hpp"

namespace divfree {
namespace {

using namespace vector3;

double distance_to_segment(const Point& p, const Point& a, const Point& b) {
  const double along = std::clamp(inner(p - a, b - a) / inner(b - a, b - a), 0.0, 1.0);
  return length(p - a - along * (b - a));
}

/// `p` is counted from one of the face's nodes.
double distance_to_face(const MeshDomain& domain, const BoundaryFace& face, Index node,
                        const Point& p) {
  const auto corner = [&](int k) { return domain.mesh.offset(node, face.nodes.at(k % 3)); };
  if (domain.mesh.dimension == 2) return distance_to_segment(p, corner(0), corner(1));
  const Point normal = cross(corner(1) - corner(0), corner(2) - corner(0));
  double to_edges = INFINITY;
  for (int k = 0; k < 3; ++k) {
    if (inner(cross(corner(k + 1) - corner(k), p - corner(k)), normal) <= 0)
      to_edges = std::min(to_edges, distance_to_segment(p, corner(k), corner(k + 1)));
  }
  return std::isinf(to_edges) ? std::abs(inner(p - corner(0), normal)) / length(normal) : to_edges;
}

/// The distance from each value to the nearest side of one kind, or infinity if there is none.
std::vector<double> side_distances(const MeshDomain& domain, Side kind, Range values) {
  const std::vector<Side> kinds = node_sides(domain, {kind});
  std::vector<Index> wall_nodes;
  std::vector<Point> places;
  for (Index node = 0; node < std::ssize(kinds); ++node) {
    if (kinds[node] == Side::open) continue;
    wall_nodes.push_back(node);
    places.push_back(domain.mesh.points[node]);
  }
  // The nearest wall may lie across a periodic side.
  for (const Period& period : domain.mesh.periods) {
    for (std::size_t k = 0, known = places.size(); k < 2 * known; ++k) {
      wall_nodes.push_back(Index{wall_nodes[k / 2]});
      places.push_back(places[k / 2] + (k % 2 == 0 ? 1.0 : -1.0) * period.shift);
    }
  }
  const Lists faces(std::ssize(kinds), [&](const auto& add) {
    for (Index f = 0; f < std::ssize(domain.boundary); ++f) {
      if (domain.sides[domain.boundary[f].side].kind != kind) continue;
      for (const Index node : domain.corners(domain.boundary[f])) add(node, f);
    }
  });
  const PointTree tree(places);
  std::vector<double> distances;
  for (Index value = values.begin; value < values.end; ++value) {
    const Point place = domain.on_nodes() ? domain.mesh.points[domain.mesh.original(value)]
                                          : domain.position(value);
    // A thin cell is far nearer to the wall than to any of the wall's nodes, so the faces round the
    // two nearest nodes are measured too.
    double& distance = distances.emplace_back(INFINITY);
    for (const auto& [to_node, k] : tree.nearest(place, 2, INFINITY)) {
      distance = std::min(distance, to_node);
      for (const Index f : faces[wall_nodes[k]]) {
        distance = std::min(distance, distance_to_face(domain, domain.boundary[f], wall_nodes[k],
                                                       place - places[k]));
      }
    }
  }
  return distances;
}

/// For each value, the mean of `size_of` over the simplices round it, smoothed over the neighbours
/// on a logarithmic scale.
template <class Size>
std::vector<double> smoothed_sizes(const MeshDomain& domain, Range values, const Size& size_of) {
  const std::size_t nodes = domain.mesh.points.size();
  const auto mean_round_nodes = [&](const auto& of_simplex) {
    std::vector<double> sums(nodes);
    std::vector<int> simplex_counts(nodes);
    for (const Simplex& simplex : domain.simplices) {
      const double value = of_simplex(simplex);
      for (const Index node : domain.corners(simplex)) {
        sums[node] += value;
        ++simplex_counts[node];
      }
    }
    for (std::size_t node = 0; node < nodes; ++node)
      sums[node] /= std::max(simplex_counts[node], 1);
    return sums;
  };
  const auto mean_of = [](const std::vector<double>& logs, std::span<const Index> some) {
    double sum = 0;
    for (const Index node : some) sum += logs[node];
    return sum / static_cast<double>(some.size());
  };
  std::vector<double> logs = mean_round_nodes(size_of);
  const double largest = std::ranges::max(logs);
  for (double& value : logs) value = std::log(value > 0 ? value : largest);
  // Simplices round centres reach only half as far.
  const int passes = domain.has_centres() ? 4 * smoothing_passes : smoothing_passes;
  for (int pass = 0; pass < passes; ++pass)
    logs = mean_round_nodes(
        [&](const Simplex& simplex) { return mean_of(logs, domain.corners(simplex)); });
  for (Index node = 0; node < domain.mesh.node_count(); ++node)
    logs[node] = logs[domain.mesh.original(node)];

  std::vector<double> sizes;
  for (Index value = values.begin; value < values.end; ++value) {
    sizes.push_back(std::exp(mean_of(
        logs, domain.on_nodes() ? std::span<const Index>(&value, 1) : domain.mesh.corners(value))));
  }
  return sizes;
}

double longest_edge(const MeshDomain& domain, const Simplex& simplex) {
  double longest = 0;
  for (const Index a : domain.corners(simplex)) {
    for (const Index b : domain.corners(simplex)) {
      const Point edge = domain.mesh.offset(a, b);
      longest = std::max(longest, inner(edge, edge));
    }
  }
  return std::sqrt(longest);
}

}  // namespace

std::vector<double> point_norm_factors(const Comm& comm, const MeshDomain& domain) {
  const Range values = FlatLayout(comm, {domain.shape}).own();
  // Polygons and polyhedra have any number of simplices, so there the whole cell counts.
  // These leave out any girth, so that a value's weight still grows with its radius.
  std::vector<double> cell_volumes(domain.mesh.centres);
  for (std::size_t s = 0; domain.has_centres() && s < domain.simplices.size(); ++s)
    cell_volumes[domain.simplices[s].cell] += domain.volume(domain.simplices[s]);
  const auto volume_of = [&](const Simplex& simplex) {
    return domain.has_centres() ? std::abs(cell_volumes[simplex.cell]) : domain.volume(simplex);
  };
  const std::vector<double> volumes = smoothed_sizes(domain, values, volume_of);
  // Multiplying by the mean volume leaves W with the units of a volume.
  double mean = 0;
  for (const Simplex& simplex : domain.simplices)
    mean += volume_of(simplex) / static_cast<double>(domain.simplices.size());
  std::vector<double> factors;
  for (const double volume : volumes) factors.push_back(mean / volume);

  const double body = body_size(domain, node_sides(domain));
  if (body == 0) return factors;
  const std::vector<double> to_walls = side_distances(domain, Side::noslip, values);
  const std::vector<double> to_fixed = side_distances(domain, Side::fixed, values);
  const std::vector<double> own_volumes = domain.volumes(values);
  double furthest = 0;
  for (std::size_t i = 0; i < factors.size(); ++i)
    furthest = std::max(furthest, own_volumes[i] > 0 ? std::min(to_walls[i], to_fixed[i]) : 0);
  // The widest gap is twice the greatest distance from a side.
  const double size = std::min(2 * comm.max(furthest), body);
  const std::vector<double> lengths = smoothed_sizes(
      domain, values, [&](const Simplex& simplex) { return longest_edge(domain, simplex); });
  for (std::size_t i = 0; i < factors.size() && size > 0; ++i) {
    // Each cost levels off within some distance of its side. Where cells are as long as the gap is
    // wide, noise that a high cost kept beside a wall would come back magnified in the flow along
    // the wall. So that distance grows with the cells' length, up to a small share of the gap.
    constexpr double largest_flat_share = 0.007;
    const double slenderness = lengths[i] / size;
    const double flat_at_walls = size * std::min(slenderness * slenderness, largest_flat_share);
    // A fixed side has no shear to protect, and a cost that rose within the last four cells would
    // leave a checkerboard. Cells longer than the gap lie along the side, and do not count.
    const double flat_at_fixed =
        flat_at_walls + 4 * lengths[i] / (1 + std::pow(4 * slenderness, 4));
    factors[i] *= 1 + wall_cost(std::hypot(to_walls[i], flat_at_walls), size) +
                  wall_cost(std::hypot(to_fixed[i], flat_at_fixed), size);
  }
  return factors;
}

}  // namespace divfree
