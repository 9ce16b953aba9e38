#include "divfree/operators/mesh/mesh_nodes.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "divfree/base/disjoint_sets.hpp"
#include "divfree/geometry/partition/bisection.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {

using namespace vector3;

void extend_basis(std::vector<Point>& basis, Point direction) {
  const double size = length(direction);
  // A second pass removes what the rounding of the first has left.
  for (int pass = 0; pass < 2; ++pass) {
    for (const Point& other : basis) direction = direction - inner(direction, other) * other;
  }
  if (length(direction) > 1e-12 * size) basis.push_back(1 / length(direction) * direction);
}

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

MeshNodes::MeshNodes(const MeshDomain& domain)
    : simplices(simplices_by_node(domain)),
      faces(std::ssize(domain.mesh.points),
            [&](const auto& add) {
              for (Index f = 0; f < std::ssize(domain.boundary); ++f) {
                for (const Index node : domain.corners(domain.boundary[f])) add(node, f);
              }
            }),
      domain_(domain),
      kinds_(domain.on_nodes() ? node_sides(domain)
                               : std::vector(domain.mesh.points.size(), Side::open)),
      centres_(kinds_.size(), -1) {
  for (Index node = 0; node < std::ssize(kinds_); ++node) {
    if (simplices[node].empty()) continue;
    if (domain.on_nodes() && is_wall_corner(node)) kinds_[node] = Side::noslip;
    if (kinds_[node] == Side::open) centres_[node] = node;
  }
  merge_held_nodes();
  if (domain.has_centres()) {
    fits_ = CellFits(domain, *this);
    give_to_largest_shares();
  }
  number_rows();
}

/// Each point that has a share in anything gets a row. Any other counts as part of the row that has
/// the largest share in it.
void MeshNodes::give_to_largest_shares() {
  const Index points = std::ssize(centres_);
  for (Index point = 0; point < points; ++point) {
    const std::vector<CellFits::Share>& shares = fits_->shares(point);
    if (!shares.empty())
      centres_[point] = std::ranges::max(shares, {}, &CellFits::Share::share).point;
  }
  for (Index point = 0; point < points; ++point) {
    for (const auto& [centre, share] : fits_->shares(point)) centres_[centre] = centre;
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
void MeshNodes::merge_held_nodes() {
  const std::vector<Point>& points = domain_.mesh.points;
  std::vector<Index> waiting;
  for (Index node = 0; node < std::ssize(centres_); ++node) {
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
          const Index centre = centres_[neighbour];
          if (centre >= 0 && (best < 0 || nearness(centre) < nearness(best))) best = centre;
        }
      }
      if (best >= 0) joined.emplace_back(node, best);
    }
    // In a part of the mesh with no free node, one held node gets a row of its own.
    if (joined.empty()) joined.emplace_back(waiting[0], waiting[0]);
    for (const auto& [node, centre] : joined) centres_[node] = centre;
    std::erase_if(waiting, [&](Index node) { return centres_[node] >= 0; });
  }
}

/// If a held node gave all its volume to one row, some patterns would cost almost nothing: a
/// checkerboard across a nearly regular mesh, and spikes in a boundary layer's thinnest cells.
/// Errors in the input would then be hugely amplified. So all its free neighbours share it.
std::vector<Index> MeshNodes::centres_sharing(Index held_node) const {
  std::vector<Index> sharing;
  if (!is_wall_corner(held_node)) {
    for (const Index simplex : simplices[held_node]) {
      for (const Index other : domain_.corners(domain_.simplices[simplex])) {
        if (kinds_[other] == Side::open && std::ranges::count(sharing, other) == 0)
          sharing.push_back(other);
      }
    }
  }
  if (sharing.empty() && centres_[held_node] >= 0) sharing.push_back(centres_[held_node]);
  return sharing;
}

/// A row's share of a held node is in proportion to the volume round the row's own node.
std::vector<MeshNodes::Member> MeshNodes::own_members() const {
  std::unordered_map<Index, double> known_volumes;
  const auto volume_round = [&](Index centre) {
    const auto [entry, is_new] = known_volumes.try_emplace(centre, 0);
    if (!is_new) return entry->second;
    for (const Index s : simplices[centre])
      entry->second += std::abs(signed_volume(domain_.mesh, domain_.simplices[s]));
    return entry->second;
  };
  const auto is_own = [&](Index centre) { return centre >= 0 && domain_.held_points.owns(centre); };

  std::vector<Member> found;
  for (Index node = 0; node < std::ssize(kinds_); ++node) {
    if (fits_) {
      for (const auto& [centre, share] : fits_->shares(node)) {
        if (is_own(centre)) found.push_back({centre, node, share});
      }
      continue;
    }
    if (kinds_[node] == Side::open) {
      if (is_own(centres_[node])) found.push_back({node, node, 1});
      continue;
    }
    const std::vector<Index> sharing = centres_sharing(node);
    if (std::ranges::none_of(sharing, is_own)) continue;
    double total = 0;
    for (const Index centre : sharing) total += volume_round(centre);
    for (const Index centre : sharing) {
      if (is_own(centre)) found.push_back({centre, node, volume_round(centre) / total});
    }
  }
  std::ranges::stable_sort(found, {}, [&](const Member& member) { return rows_[member.centre]; });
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

void MeshNodes::number_rows() {
  const HeldItems& points = domain_.held_points;
  for (Index node = 0; node < points.size(); ++node) {
    if (centres_[node] == node && points.owns(node)) own_centres_.push_back(node);
  }
  sort_spatially(own_centres_, domain_.mesh.points);
  const auto [own, total] = number_in_turn(domain_.comm(), std::ssize(own_centres_));
  total_rows_ = total;
  rows_.assign(points.size(), -1);
  for (Index k = 0; k < own.size(); ++k) rows_[own_centres_[k]] = own.begin + k;
  points.update(rows_);
  has_fixed_row_.resize(points.size());
  for (Index node = 0; node < points.size(); ++node) {
    if (centres_[node] < 0 || !points.owns(node)) continue;
    rows_[node] = rows_[centres_[node]];
    const int side = leaving_side(centres_[node]);
    has_fixed_row_[node] = side >= 0 && domain_.sides[side].kind == Side::fixed ? 1 : 0;
  }
  points.update(rows_);
  points.update(has_fixed_row_);
}

}  // namespace divfree
