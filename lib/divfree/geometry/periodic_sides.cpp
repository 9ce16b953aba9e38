#include "divfree/geometry/periodic_sides.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/base/disjoint_sets.hpp"
#include "divfree/base/error.hpp"
#include "divfree/geometry/point_tree.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// A periodic side, or that part of one which faces one way.
struct Patch {
  std::string name;
  Point area{};
  double unsigned_area = 0;
  /// Its nodes, each with the length of the shortest edge there.
  std::map<Index, double> nodes;

  [[nodiscard]] bool cancels() const { return length(area) < 1e-3 * unsigned_area; }

  void add(const MeshDomain& domain, const BoundaryFace& face) {
    name = domain.sides[face.side].name;
    area = area + face.area;
    unsigned_area += length(face.area);
    for (const Index node : domain.corners(face)) {
      double& shortest = nodes.try_emplace(node, INFINITY).first->second;
      for (const Index other : domain.corners(face)) {
        if (other != node) shortest = std::min(shortest, length(domain.mesh.offset(node, other)));
      }
    }
  }
};

/// One of six numbers, for the direction along an axis that is nearest to a face's normal.
Index facing(const BoundaryFace& face) {
  // The weights break the tie for a face at 45° to the axes.
  const Point normal{face.area[0], 0.97 * face.area[1], 0.94 * face.area[2]};
  const auto a = std::ranges::max_element(normal, {}, [](double x) { return std::abs(x); });
  return 2 * (a - normal.begin()) + (*a > 0 ? 1 : 0);
}

/// One side may hold both halves of a pair, and the areas of its faces then cancel. It is divided
/// into its connected pieces, and those that still cancel by the way that their faces look.
std::vector<Patch> find_patches(const MeshDomain& domain) {
  std::map<int, std::vector<const BoundaryFace*>> sides;
  for (const BoundaryFace& face : domain.boundary) {
    if (domain.sides[face.side].kind == Side::periodic) sides[face.side].push_back(&face);
  }
  std::vector<Patch> patches;
  for (const auto& [side, faces] : sides) {
    DisjointSets linked(domain.mesh.node_count());
    for (const BoundaryFace* face : faces) {
      for (const Index node : domain.corners(*face)) linked.join(face->nodes[0], node);
    }
    Patch whole;
    std::map<Index, Patch> pieces;
    for (const BoundaryFace* face : faces) {
      whole.add(domain, *face);
      pieces[linked.find(face->nodes[0])].add(domain, *face);
    }
    if (!whole.cancels()) {
      patches.push_back(std::move(whole));
      continue;
    }
    std::map<std::pair<Index, Index>, Patch> parts;
    for (const BoundaryFace* face : faces) {
      const Index piece = linked.find(face->nodes[0]);
      parts[{piece, pieces.at(piece).cancels() ? facing(*face) : 0}].add(domain, *face);
    }
    for (auto& [key, patch] : parts) patches.push_back(std::move(patch));
  }
  return patches;
}

/// How far a node may be from where a translation puts its partner.
double tolerance(const MeshDomain& domain, double shortest_edge) {
  const double size = std::max(length(domain.box[0]), length(domain.box[1]));
  return std::clamp(2 * coordinate_rounding * size, 1e-3 * shortest_edge, 0.3 * shortest_edge);
}

struct Match {
  Point shift{};
  std::vector<std::pair<Index, Index>> pairs;
};

std::optional<Match> match(const MeshDomain& domain, const Patch& from, const Patch& to) {
  if (from.nodes.size() != to.nodes.size() ||
      length(from.area + to.area) > 0.01 * from.unsigned_area)
    return std::nullopt;
  const std::vector<Point>& points = domain.mesh.points;
  Match result;
  std::vector<Index> targets;
  std::vector<Point> places;
  auto source = from.nodes.begin();
  for (const auto& [node, shortest] : to.nodes) {
    targets.push_back(node);
    places.push_back(points[node]);
    result.shift = result.shift + (points[node] - points[source++->first]);
  }
  result.shift = 1 / static_cast<double>(targets.size()) * result.shift;
  const PointTree tree(std::move(places));
  for (const auto& [node, shortest] : from.nodes) {
    const auto found = tree.nearest(points[node] + result.shift, 1, tolerance(domain, shortest));
    if (found.empty()) return std::nullopt;
    result.pairs.emplace_back(node, targets[found[0].second]);
  }
  return result;
}

/// Adds a translation, unless the others span it, and keeps each dual orthogonal to the other
/// shifts.
void add_period(std::vector<Period>& periods, const Point& shift) {
  Point across = shift;
  for (const Period& period : periods) across = across - inner(shift, period.dual) * period.shift;
  if (length(across) < 1e-3 * length(shift)) return;
  const Point dual = 1 / inner(across, across) * across;
  for (Period& period : periods) period.dual = period.dual - inner(shift, period.dual) * dual;
  periods.push_back({shift, dual});
}

[[noreturn]] void refuse_unmatched(const std::string& name) {
  refuse(
      "side '{}' is periodic, but no translation takes its nodes and faces onto those of another "
      "periodic side. Make both sides of a pair periodic, and mesh them alike, or give it another "
      "kind in {}. Sides that match by a rotation are not handled",
      name, Option{"bc"});
}

}  // namespace

Periodicity match_periodic_sides(MeshDomain& domain) {
  Mesh& mesh = domain.mesh;
  // Multiples of this grain add up without rounding.
  const double grain =
      std::ldexp(1.0, std::ilogb(length(domain.box[0]) + length(domain.box[1])) - 49);
  const auto on_grain = [&](Point point) {
    for (double& x : point) x = grain * std::round(x / grain);
    return point;
  };
  Periodicity result;
  DisjointSets same(mesh.node_count());
  std::vector<Patch> waiting = find_patches(domain);
  const std::vector<Patch> patches = waiting;
  while (!waiting.empty()) {
    std::optional<Match> best;
    auto partner = waiting.end();
    for (auto other = waiting.begin() + 1; other != waiting.end(); ++other) {
      std::optional<Match> found = match(domain, waiting[0], *other);
      if (!found || (best && length(best->shift) <= length(found->shift))) continue;
      best = std::move(found);
      partner = other;
    }
    if (!best) refuse_unmatched(waiting[0].name);
    add_period(result.periods, on_grain(best->shift));
    for (const auto& [a, b] : best->pairs) same.join(a, b);
    waiting.erase(partner);
    waiting.erase(waiting.begin());
  }
  for (const Patch& patch : patches) {
    for (const auto& [node, shortest] : patch.nodes) {
      const Index original = same.find(node);
      if (original != node) result.images[node] = original;
      Point place = on_grain(mesh.points[original]);
      const Point step = mesh.points[node] - place;
      for (const Period& period : result.periods)
        place = place + std::round(inner(step, period.dual)) * period.shift;
      // A corner is up to three translations away from its original.
      if (length(place - mesh.points[node]) > 3 * tolerance(domain, shortest))
        refuse_unmatched(patch.name);
      domain.moved.emplace(node, mesh.points[node]);
      mesh.points[node] = place;
    }
  }
  return result;
}

void join_periodic_sides(MeshDomain& domain, Periodicity periodicity) {
  Mesh& mesh = domain.mesh;
  // Mesh::offset takes the nearest image of a node, which must be the one in the same cell.
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    for (const Period& period : periodicity.periods) {
      const auto along = [&](Index node) { return inner(mesh.points[node], period.dual); };
      const auto [low, high] = std::ranges::minmax(mesh.cell(cell), {}, along);
      if (along(high) - along(low) < 0.499) continue;
      refuse(
          "cell {} of the mesh spans half the way between two periodic sides, or more. Use at "
          "least three cells between them",
          mesh.cell_number(cell));
    }
  }
  mesh.periods = std::move(periodicity.periods);
  mesh.images = std::move(periodicity.images);
  const auto use_originals = [&](std::span<Index> nodes) {
    for (Index& node : nodes) node = mesh.original(node);
  };
  for (Simplex& simplex : domain.simplices) use_originals(simplex.nodes);
  for (const auto& [image, node] : mesh.images) {
    if (domain.node_kinds[image] != Side::open) domain.node_kinds[node] = domain.node_kinds[image];
  }
  for (BoundaryFace& face : domain.boundary) {
    use_originals(face.nodes);
    std::ranges::sort(std::span(face.nodes).first(mesh.dimension));
  }
  const auto periodic = std::ranges::stable_partition(domain.boundary, [&](const auto& face) {
    return domain.sides[face.side].kind != Side::periodic;
  });
  std::ranges::stable_sort(periodic, {}, &BoundaryFace::nodes);
  for (auto face = periodic.begin(); face != periodic.end(); face += 2) {
    if (face + 1 == periodic.end() || face[0].nodes != face[1].nodes)
      refuse_unmatched(domain.sides[face->side].name);
    domain.periodic_faces.push_back({face[0], face[1]});
  }
  domain.boundary.erase(periodic.begin(), periodic.end());
}

}  // namespace divfree
