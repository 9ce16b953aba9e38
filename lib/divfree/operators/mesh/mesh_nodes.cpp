#include "divfree/operators/mesh/mesh_nodes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/base/disjoint_sets.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;

template <class Items>
Lists by_node(const MeshDomain& domain, const Items& items) {
  return {std::ssize(domain.mesh.points), [&](const auto& add) {
            for (Index k = 0; k < std::ssize(items); ++k) {
              for (const Index node : domain.corners(items[k])) add(node, k);
            }
          }};
}

/// Orders nodes by halving along the widest extent, so that neighbours lie near in memory too.
void sort_spatially(std::span<Index> nodes, const std::vector<Point>& points) {
  if (nodes.size() < 8) return;  // The values of so few nodes share a cache line.
  int widest = 0;
  double extent = 0;
  for (int a = 0; a < 3; ++a) {
    const auto [low, high] =
        std::ranges::minmax(nodes, {}, [&](Index n) { return points[n].at(a); });
    if (points[high].at(a) - points[low].at(a) <= extent) continue;
    extent = points[high].at(a) - points[low].at(a);
    widest = a;
  }
  const std::size_t half = nodes.size() / 2;
  std::ranges::nth_element(nodes, nodes.begin() + half, {},
                           [&](Index n) { return points[n].at(widest); });
  sort_spatially(nodes.first(half), points);
  sort_spatially(nodes.subspan(half), points);
}

}  // namespace

Lists::Lists(Index keys,
             const std::function<void(const std::function<void(Index, Index)>&)>& enumerate)
    : starts_(keys + 2) {
  enumerate([&](Index key, Index /*item*/) { ++starts_[key + 2]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  items_.resize(starts_.back());
  enumerate([&](Index key, Index item) { items_[starts_[key + 1]++] = item; });
}

void extend_basis(std::vector<Point>& basis, Point direction) {
  const double size = length(direction);
  // A second pass removes what the rounding of the first has left.
  for (int pass = 0; pass < 2; ++pass) {
    for (const Point& other : basis) direction = direction - inner(direction, other) * other;
  }
  if (length(direction) > 1e-12 * size) basis.push_back(1 / length(direction) * direction);
}

Lists simplices_by_node(const MeshDomain& domain) { return by_node(domain, domain.simplices); }

std::vector<Side> node_sides(const MeshDomain& domain, const std::vector<Side>& wanted) {
  std::vector<Side> kinds(domain.mesh.points.size(), Side::open);
  for (const Side kind : wanted) {
    for (const BoundaryFace& face : domain.boundary) {
      if (domain.sides[face.side].kind != kind) continue;
      for (const Index node : domain.corners(face)) kinds[node] = kind;
    }
    if (!domain.on_nodes() || std::ranges::count(domain.node_kinds, kind) == 0) continue;
    for (const Simplex& simplex : domain.simplices) {
      for (const Index node : domain.corners(simplex)) {
        if (domain.node_kinds[node] == kind) kinds[node] = kind;
      }
    }
  }
  return kinds;
}

double body_size(const MeshDomain& domain, const std::vector<Side>& kinds) {
  double extent = 0;
  for (const Side kind : {Side::noslip, Side::wall, Side::fixed}) {
    for (int a = 0; a < domain.mesh.dimension; ++a) {
      double low = INFINITY;
      double high = -INFINITY;
      for (std::size_t node = 0; node < kinds.size(); ++node) {
        if (kinds[node] != kind) continue;
        low = std::min(low, domain.mesh.points[node].at(a));
        high = std::max(high, domain.mesh.points[node].at(a));
      }
      extent = std::max(extent, high - low);
    }
    if (extent > 0) break;
  }
  return extent;
}

MeshNodes::MeshNodes(const Comm& comm, const MeshDomain& domain)
    : simplices(simplices_by_node(domain)),
      faces(by_node(domain, domain.boundary)),
      domain_(domain),
      kinds_(domain.on_nodes() ? node_sides(domain)
                               : std::vector(domain.mesh.points.size(), Side::open)) {
  std::vector<Index> owners(kinds_.size(), -1);
  for (Index node = 0; node < std::ssize(kinds_); ++node) {
    if (simplices[node].empty()) continue;
    if (domain.on_nodes() && is_wall_corner(node)) kinds_[node] = Side::noslip;
    if (kinds_[node] == Side::open) owners[node] = node;
  }
  merge_held_nodes(owners);
  if (domain.has_centres()) {
    fits_ = CellFits(domain, *this);
    give_to_largest_shares(owners);
  }
  number_rows(comm, owners);
}

/// Each point that has a share in anything gets a row. Any other counts as part of the row that has
/// the largest share in it.
void MeshNodes::give_to_largest_shares(std::vector<Index>& owners) const {
  const Index points = std::ssize(owners);
  for (Index point = 0; point < points; ++point) {
    const std::vector<CellFits::Share>& shares = fits_->shares(point);
    if (!shares.empty())
      owners[point] = std::ranges::max(shares, {}, &CellFits::Share::share).point;
  }
  for (Index point = 0; point < points; ++point) {
    for (const auto& [owner, share] : fits_->shares(point)) owners[owner] = owner;
  }
}

std::vector<Point> MeshNodes::wall_normals(Index node) const {
  std::vector<Point> areas;
  std::vector<Point> normals;
  for (const Index k : faces[node]) {
    const BoundaryFace& face = domain_.boundary[k];
    if (domain_.sides[face.side].kind != Side::wall) continue;
    const Point area = ring_area(domain_.mesh, face, node);
    if (length(area) > 0) {
      areas.push_back(area);
    } else {
      extend_basis(normals, face.area);  // The axis of symmetry has no area, but holds u_r.
    }
  }
  // Faces whose normals differ by over 53° meet in a sharp edge, and each keeps its own normal.
  constexpr double least_smooth_cosine = 0.6;
  DisjointSets smooth(std::ssize(areas));
  for (Index i = 0; i < std::ssize(areas); ++i) {
    for (Index j = 0; j < i; ++j) {
      if (inner(areas[i], areas[j]) > least_smooth_cosine * length(areas[i]) * length(areas[j]))
        smooth.join(i, j);
    }
  }
  std::vector<Point> sums(areas.size());
  for (Index i = 0; i < std::ssize(areas); ++i)
    sums[smooth.find(i)] = sums[smooth.find(i)] + areas[i];
  for (const Point& sum : sums) extend_basis(normals, sum);
  return normals;
}

bool MeshNodes::is_wall_corner(Index node) const {
  return std::ssize(wall_normals(node)) == domain_.mesh.dimension;
}

/// A node whose whole velocity is held cannot balance its own dual cell, so it joins the row of the
/// nearest free neighbour. If it has none, it takes the nearest row that a neighbour has joined.
void MeshNodes::merge_held_nodes(std::vector<Index>& owners) const {
  const std::vector<Point>& points = domain_.mesh.points;
  std::vector<Index> waiting;
  for (Index node = 0; node < std::ssize(owners); ++node) {
    if (kinds_[node] != Side::open) waiting.push_back(node);
  }
  while (!waiting.empty()) {
    std::vector<std::pair<Index, Index>> joined;
    for (const Index node : waiting) {
      const auto nearness = [&](Index other) {
        return std::pair(length(domain_.mesh.offset(node, other)), points[other]);
      };
      Index best = -1;
      for (const Index simplex : simplices[node]) {
        for (const Index neighbour : domain_.corners(domain_.simplices[simplex])) {
          const Index owner = owners[neighbour];
          if (owner >= 0 && (best < 0 || nearness(owner) < nearness(best))) best = owner;
        }
      }
      if (best >= 0) joined.emplace_back(node, best);
    }
    // In a part of the mesh with no free node, one held node gets a row of its own.
    if (joined.empty()) joined.emplace_back(waiting[0], waiting[0]);
    for (const auto& [node, owner] : joined) owners[node] = owner;
    std::erase_if(waiting, [&](Index node) { return owners[node] >= 0; });
  }
}

/// If a held node gave all its volume to one row, some patterns would cost almost nothing: a
/// checkerboard across a nearly regular mesh, and spikes in a boundary layer's thinnest cells.
/// Errors in the input would then be hugely amplified. So all its free neighbours share it.
std::vector<Index> MeshNodes::rows_sharing(Index held_node) const {
  std::vector<Index> sharing;
  if (!is_wall_corner(held_node)) {
    for (const Index simplex : simplices[held_node]) {
      for (const Index other : domain_.corners(domain_.simplices[simplex])) {
        if (kinds_[other] == Side::open && std::ranges::count(sharing, rows_[other]) == 0)
          sharing.push_back(rows_[other]);
      }
    }
  }
  if (sharing.empty() && rows_[held_node] >= 0) sharing.push_back(rows_[held_node]);
  return sharing;
}

/// A row's share of a held node is in proportion to the volume round the row's own node.
std::vector<MeshNodes::Member> MeshNodes::members(Range wanted_rows) const {
  std::unordered_map<Index, double> known_volumes;
  const auto volume_of = [&](Index of_row) {
    const auto [entry, is_new] = known_volumes.try_emplace(of_row, 0);
    if (!is_new) return entry->second;
    for (const Index s : simplices[row_nodes_[of_row]])
      entry->second += std::abs(signed_volume(domain_.mesh, domain_.simplices[s]));
    return entry->second;
  };
  const auto is_wanted = [&](Index any_row) { return wanted_rows.contains(any_row); };

  std::vector<Member> found;
  for (Index node = 0; node < std::ssize(kinds_); ++node) {
    if (fits_) {
      for (const auto& [owner, share] : fits_->shares(node)) {
        if (is_wanted(rows_[owner])) found.push_back({rows_[owner], node, share});
      }
      continue;
    }
    if (kinds_[node] == Side::open) {
      if (is_wanted(rows_[node])) found.push_back({rows_[node], node, 1});
      continue;
    }
    const std::vector<Index> sharing = rows_sharing(node);
    if (std::ranges::none_of(sharing, is_wanted)) continue;
    double total = 0;
    for (const Index other : sharing) total += volume_of(other);
    for (const Index other : sharing) {
      if (is_wanted(other)) found.push_back({other, node, volume_of(other) / total});
    }
  }
  std::ranges::stable_sort(found, {}, &Member::row);
  return found;
}

int MeshNodes::leaving_side(Index node) const {
  // Where sides meet, a fixed one comes before an open one.
  std::pair<bool, int> chosen{false, -1};
  for (const Index face : domain_.on_nodes() ? std::span<const Index>() : faces[node]) {
    const int side = domain_.boundary[face].side;
    const Side kind = domain_.sides[side].kind;
    if (!is_wall(kind)) chosen = std::max(chosen, {kind == Side::fixed, side});
  }
  return chosen.second;
}

void MeshNodes::number_rows(const Comm& comm, const std::vector<Index>& owners) {
  for (Index node = 0; node < std::ssize(owners); ++node) {
    if (owners[node] == node) row_nodes_.push_back(node);
  }
  sort_spatially(row_nodes_, domain_.mesh.points);
  rows_.assign(owners.size(), -1);
  const auto number = [&] {
    for (Index r = 0; r < rows(); ++r) rows_[row_nodes_[r]] = r;
    for (std::size_t node = 0; node < owners.size(); ++node)
      rows_[node] = owners[node] < 0 ? -1 : rows_[owners[node]];
  };
  number();
  // With fewer rows than this for each rank, the spatial order is good enough.
  constexpr Index worth_partitioning = 100;
  if (comm.size() == 1 || rows() < worth_partitioning * comm.size()) return;
  if (fits_) return;  // No edge joins two centres, so there is no graph to partition.

  SparseRows graph;
  std::vector<Index> last_rows(owners.size(), -1);
  const Range own = even_share(rows(), comm.size(), comm.rank());
  for (Index r = own.begin; r < own.end; ++r) {
    for (const Index simplex : simplices[row_nodes_[r]]) {
      for (const Index node : domain_.corners(domain_.simplices[simplex])) {
        if (std::exchange(last_rows[node], r) != r && owners[node] == node && rows_[node] != r)
          graph.add(rows_[node], 1);
      }
    }
    graph.end_row();
  }
  const std::vector<double> ranks = partition_graph(comm, graph);
  std::ranges::stable_sort(row_nodes_, {}, [&](Index node) { return ranks[rows_[node]]; });
  number();
}

}  // namespace divfree
