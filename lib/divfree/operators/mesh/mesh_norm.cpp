#include "divfree/operators/mesh/mesh_norm.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "divfree/geometry/point_tree.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/seam_nodes.hpp"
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

/// Calls visit(i, distance, area) for the faces of one kind of side that are nearest to the i-th of
/// the targets. A node of that kind that has no faces counts as a face with no area.
template <class Visit>
void visit_near_faces(const MeshDomain& domain, Side kind, const std::vector<Point>& targets,
                      const Visit& visit) {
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
  for (Index i = 0; i < std::ssize(targets); ++i) {
    const Point& place = targets[i];
    // A thin cell is far nearer to the wall than to any of the wall's nodes, so the faces round the
    // two nearest nodes are measured too.
    for (const auto& [to_node, k] : tree.nearest(place, 2, INFINITY)) {
      if (faces[wall_nodes[k]].empty()) visit(i, to_node, Point{});
      for (const Index f : faces[wall_nodes[k]]) {
        const BoundaryFace& face = domain.boundary[f];
        const double to_face = distance_to_face(domain, face, wall_nodes[k], place - places[k]);
        visit(i, std::min(to_node, to_face), face.area);
      }
    }
  }
}

/// The distance from each target to the nearest side of one kind, or infinity if there is none.
std::vector<double> side_distances(const MeshDomain& domain, Side kind,
                                   const std::vector<Point>& targets) {
  std::vector<double> distances(targets.size(), INFINITY);
  visit_near_faces(domain, kind, targets, [&](Index i, double distance, const Point& /*area*/) {
    distances[i] = std::min(distances[i], distance);
  });
  return distances;
}

/// For each held value, the mean of `size_of` over the simplices round it, smoothed over the
/// neighbours on a logarithmic scale.
template <class Size>
std::vector<double> smoothed_sizes(const MeshDomain& domain, const Size& size_of) {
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
    domain.held_points.update(sums);
    return sums;
  };
  const auto mean_of = [](const std::vector<double>& logs, std::span<const Index> some) {
    double sum = 0;
    for (const Index node : some) sum += logs[node];
    return sum / static_cast<double>(some.size());
  };
  std::vector<double> logs = mean_round_nodes(size_of);
  const double largest = domain.comm().max(logs.empty() ? 0 : std::ranges::max(logs));
  for (double& value : logs) value = std::log(value > 0 ? value : largest);
  // Simplices round centres reach only half as far.
  const int passes = domain.has_centres() ? 4 * smoothing_passes : smoothing_passes;
  for (int pass = 0; pass < passes; ++pass)
    logs = mean_round_nodes(
        [&](const Simplex& simplex) { return mean_of(logs, domain.corners(simplex)); });
  for (Index node = 0; node < domain.mesh.node_count(); ++node)
    logs[node] = logs[domain.mesh.original(node)];

  std::vector<double> sizes;
  for (Index value = 0; value < domain.held_values().size(); ++value) {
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

/// The balances take values on nodes to be linear in r² and z. Beside the axis, the volume that
/// this gives a component differs by up to half from the node's own. With the node's own for a
/// weight, the correction would have a spike there. These are the ratios of the two, for each
/// component.
std::vector<double> balanced_shares(const MeshDomain& domain, const Route& to_slabs) {
  const Mesh& mesh = domain.mesh;
  const SeamNodes seam(mesh);
  std::vector shares(2, std::vector<double>(mesh.node_count()));
  for (const Simplex& simplex : domain.simplices) {
    const std::array<Point, 4> gradients = integrated_gradients(mesh, simplex);
    const auto corner = [&](int k) { return simplex.nodes.at(k % 3); };
    const int z = 1 - mesh.radial_coordinate();
    double ring = 0;  // As in the balances, this is the outflow of the axial flow z.
    for (int k = 0; k < 3; ++k) {
      ring += ring_area(mesh, gradients.at(k), corner(k + 1), corner(k + 2), corner(k)).at(z) *
              mesh.offset(corner(0), corner(k)).at(z);
    }
    for (const Index node : domain.corners(simplex)) {
      const double own = domain.volume(simplex) * girth_round(mesh, simplex, node);
      // The radial component is held on the axis, so any weight serves for it there.
      const double girth = mesh.girth(mesh.points[node]);
      seam.for_each_copy(node, [&](Index copy, double share) {
        shares[z][copy] += share * std::max(ring, own / 10) / 3;
        shares[1 - z][copy] += share * (girth > 0 ? girth * domain.volume(simplex) : own) / 3;
      });
    }
  }
  std::vector<double> ratios;
  for (std::vector<double>& component : shares) {
    std::ranges::transform(component, domain.volumes, component.begin(),
                           [](double share, double own) { return own > 0 ? share / own : 1; });
    std::ranges::copy(to_slabs(std::move(component)), std::back_inserter(ratios));
  }
  return ratios;
}

}  // namespace

std::vector<double> point_norm_factors(const MeshDomain& domain) {
  const Comm& comm = domain.comm();
  const Route to_slabs = domain.to_slabs();
  // Polygons and polyhedra have any number of simplices, so there the whole cell counts.
  // These leave out any girth, so that a value's weight still grows with its radius.
  std::vector<double> cell_volumes(domain.mesh.centres);
  for (std::size_t s = 0; domain.has_centres() && s < domain.simplices.size(); ++s)
    cell_volumes[domain.simplices[s].cell] += domain.volume(domain.simplices[s]);
  const auto volume_of = [&](const Simplex& simplex) {
    return domain.has_centres() ? std::abs(cell_volumes[simplex.cell]) : domain.volume(simplex);
  };
  const std::vector<double> volumes = to_slabs(smoothed_sizes(domain, volume_of));
  // Multiplying by the mean volume leaves W with the units of a volume.
  std::array<double, 2> sum_and_count{};
  for (const Simplex& simplex : domain.simplices) {
    if (!domain.held_cells().owns(simplex.cell)) continue;
    sum_and_count[0] += volume_of(simplex);
    ++sum_and_count[1];
  }
  comm.sum_each(sum_and_count);
  const double mean = sum_and_count[0] / sum_and_count[1];
  const std::size_t count = volumes.size();
  const bool on_rings = domain.mesh.metric.is_axisymmetric() && domain.on_nodes();
  std::vector<double> factors =
      on_rings ? balanced_shares(domain, to_slabs) : std::vector<double>(count, 1);
  for (std::size_t i = 0; i < factors.size(); ++i) factors[i] *= mean / volumes[i % count];

  const double body = body_size(domain, node_sides(domain));
  if (body == 0) return factors;
  std::vector<Point> places = domain.positions();
  for (Index node = 0; domain.on_nodes() && node < std::ssize(places); ++node)
    places[node] = domain.mesh.points[domain.mesh.original(node)];
  places = to_slabs(std::move(places));
  const std::vector<double> to_walls = side_distances(domain, Side::noslip, places);
  const std::vector<double> to_fixed = side_distances(domain, Side::fixed, places);
  const std::vector<double> own_volumes = to_slabs(domain.volumes);
  double furthest = 0;
  for (std::size_t i = 0; i < count; ++i)
    furthest = std::max(furthest, own_volumes[i] > 0 ? std::min(to_walls[i], to_fixed[i]) : 0);
  // The widest gap is twice the greatest distance from a side.
  const double size = std::min(2 * comm.max(furthest), body);
  if (size == 0) return factors;
  const std::vector<double> lengths = to_slabs(smoothed_sizes(
      domain, [&](const Simplex& simplex) { return longest_edge(domain, simplex); }));
  const auto cost = [&](double distance, double flat) {
    return wall_cost(std::hypot(distance, flat), size);
  };
  // Each cost levels off within some distance of its side. Where cells are as long as the gap is
  // wide, noise that a high cost kept beside a wall would come back magnified in the flow along
  // the wall. So that distance grows with the cells' length, up to a small share of the gap.
  const auto flat_at_walls = [&](std::size_t i) {
    constexpr double largest_flat_share = 0.007;
    const double slenderness = lengths[i] / size;
    return size * std::min(slenderness * slenderness, largest_flat_share);
  };
  std::vector<double> wall_costs(factors.size());
  if (on_rings) {
    // Noise that stays in the flow towards a wall crosses the rings as a checkerboard, which grows
    // like 1 / r. That flow has no shear to protect, so its cost levels off within two cells.
    visit_near_faces(
        domain, Side::noslip, places, [&](Index i, double distance, const Point& area) {
          for (const int c : {0, 1}) {
            const double across = length(area) > 0 ? std::pow(area.at(c) / length(area), 2) : 0;
            double& highest = wall_costs[c * count + i];
            highest = std::max(highest, std::lerp(cost(distance, flat_at_walls(i)),
                                                  cost(distance, 2 * lengths[i]), across));
          }
        });
  } else {
    for (std::size_t i = 0; i < count; ++i) wall_costs[i] = cost(to_walls[i], flat_at_walls(i));
  }
  for (std::size_t entry = 0; entry < factors.size(); ++entry) {
    const std::size_t i = entry % count;
    // A fixed side has no shear to protect, and a cost that rose within the last four cells would
    // leave a checkerboard. Cells longer than the gap lie along the side, and do not count.
    const double flat_at_fixed =
        flat_at_walls(i) + 4 * lengths[i] / (1 + std::pow(4 * lengths[i] / size, 4));
    factors[entry] *= 1 + wall_costs[entry] + cost(to_fixed[i], flat_at_fixed);
  }
  return factors;
}

}  // namespace divfree
