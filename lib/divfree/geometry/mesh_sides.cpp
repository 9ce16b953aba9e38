#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "divfree/base/disjoint_sets.hpp"
#include "divfree/base/error.hpp"
#include "divfree/geometry/extrusion.hpp"
#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Kinds = std::map<std::string, Side>;

/// Names each boundary face by its geometry: a side of the bounding box, "holes" or "other".
class Outline {
public:
  explicit Outline(const MeshDomain& domain)
      : domain_(domain),
        shells_(std::ssize(domain.mesh.points)),
        enclosed_(domain.mesh.points.size()) {
    for (const BoundaryFace& face : domain.boundary) {
      for (const Index node : domain.corners(face)) shells_.join(face.nodes[0], node);
    }
    // By the divergence theorem, a closed shell round a hole encloses a negative volume.
    for (const BoundaryFace& face : domain.boundary) {
      enclosed_[shells_.find(face.nodes[0])] +=
          inner(domain.mesh.points[face.nodes[0]] - box_[0], face.area);
    }
  }

  [[nodiscard]] bool is_hole(const BoundaryFace& face) {
    return enclosed_[shells_.find(face.nodes[0])] < 0;
  }

  [[nodiscard]] std::string name(const BoundaryFace& face, bool allows_slack) {
    if (is_hole(face)) return "holes";
    const Mesh& mesh = domain_.mesh;
    // Scattered points need not lie on the box, only within a few steps of it.
    const double slack = mesh.triangulated && allows_slack ? 2 * longest_edge(face) : 0;
    std::string nearest = "other";
    double least = INFINITY;
    for (int side = 0; side < 2 * mesh.dimension; ++side) {
      const int a = side / 2;
      double distance = 0;
      for (const Index node : domain_.corners(face)) {
        distance =
            std::max(distance, std::abs(domain_.given_point(node).at(a) - box_.at(side % 2).at(a)));
      }
      const double rounding = 1e-6 * (box_[1].at(a) - box_[0].at(a));
      const bool faces_it = (side % 2 == 0 ? -1 : 1) * face.area.at(a) > 0;
      if (distance > slack + rounding || distance >= least || !faces_it) continue;
      least = distance;
      nearest = {static_cast<char>('x' + mesh.directions.at(a)), side % 2 == 0 ? '-' : '+'};
    }
    return nearest;
  }

private:
  [[nodiscard]] double longest_edge(const BoundaryFace& face) const {
    double longest = 0;
    for (const Index a : domain_.corners(face)) {
      for (const Index b : domain_.corners(face))
        longest = std::max(longest, length(domain_.mesh.points[a] - domain_.mesh.points[b]));
    }
    return longest;
  }

  const MeshDomain& domain_;
  DisjointSets shells_;
  std::vector<double> enclosed_;
  const std::array<Point, 2>& box_ = domain_.box;
};

/// The tags of each boundary face.
class TagIndex {
public:
  explicit TagIndex(const MeshDomain& domain) : domain_(domain) {
    for (const MeshTag& tag : domain.mesh.tags) {
      for (const std::vector<Index>& face : tag.faces) {
        for (const Index node : face) by_node_.emplace(node, Entry{&tag, &face});
      }
      for (const Index node : tag.nodes) by_node_.emplace(node, Entry{&tag, nullptr});
    }
  }

  /// A face has a tag of faces if the tag holds the whole face, and a tag of nodes if the tag holds
  /// any one of its nodes.
  [[nodiscard]] std::set<const MeshTag*> of(const BoundaryFace& face) const {
    std::set<const MeshTag*> tags;
    const std::span<const Index> corners = domain_.corners(face);
    for (const Index node : corners) {
      for (auto [at, end] = by_node_.equal_range(node); at != end; ++at) {
        const std::vector<Index>* whole = at->second.face;
        const auto is_on = [&](Index corner) { return std::ranges::count(*whole, corner) > 0; };
        if (whole == nullptr || std::ranges::all_of(corners, is_on)) tags.insert(at->second.tag);
      }
    }
    return tags;
  }

private:
  struct Entry {
    const MeshTag* tag;
    const std::vector<Index>* face;
  };
  const MeshDomain& domain_;
  std::multimap<Index, Entry> by_node_;
};

/// Looks up the kind that the user gave to a side, and remembers which names it was asked about.
class Choices {
public:
  explicit Choices(const Kinds& kinds) : kinds_(kinds) {}

  /// The name of an axis, such as "x", stands for both its sides.
  std::optional<Side> given(const std::vector<std::string>& names) {
    std::vector<std::string> keys = names;
    for (const std::string& name : names) {
      if (name.size() == 2 && (name[1] == '-' || name[1] == '+')) keys.push_back(name.substr(0, 1));
    }
    known_.insert(keys.begin(), keys.end());
    for (const std::string& key : keys) {
      if (kinds_.contains(key)) return kinds_.at(key);
    }
    return std::nullopt;
  }
  [[nodiscard]] Side fallback() const { return kinds_.contains("") ? kinds_.at("") : Side::open; }
  /// The kind of a tag's faces that no name selects.
  [[nodiscard]] Side fallback(const MeshTag& tag) const {
    if (kinds_.contains("") || tag.stated_kind.empty()) return fallback();
    try {
      return parse_side(tag.stated_kind);
    } catch (const Error&) {
      refuse(
          "the mesh's side '{}' is of the type '{}', which is not handled. If it may be taken for "
          "a wall or an open side, say which, as in {}",
          tag.names[0], tag.stated_kind, Option{"bc", tag.names[0] + "=wall"});
    }
  }
  [[nodiscard]] const std::set<std::string>& known() const { return known_; }

private:
  const Kinds& kinds_;
  std::set<std::string> known_;
};

/// A face between nodes of different types takes the less restrictive kind of side. The more
/// restricted node keeps its own kind anyway.
int strictness(Side kind) { return kind == Side::fixed ? 1 : static_cast<int>(kind); }

NamedSide choose_side(const std::set<const MeshTag*>& tags, const std::string& outline_name,
                      Choices& choices) {
  std::optional<NamedSide> named;
  std::optional<NamedSide> of_nodes;
  for (const MeshTag* tag : tags) {
    const std::optional<Side> kind = choices.given(tag->names);
    const NamedSide side{tag->names[0], kind.value_or(choices.fallback())};
    if (tag->faces.empty()) {
      if (!of_nodes || strictness(side.kind) < strictness(of_nodes->kind)) of_nodes = side;
    } else if (kind && named && named->kind != *kind) {
      refuse("{} makes '{}' {} and '{}' {}, but they share a face. Name only one of them",
             Option{"bc"}, named->name, name(named->kind), side.name, name(*kind));
    } else if (kind) {
      named = side;
    }
  }
  const std::optional<Side> by_outline =
      outline_name.empty() ? std::nullopt : choices.given({outline_name});
  if (named) return *named;
  if (of_nodes && (of_nodes->kind != choices.fallback() || !by_outline)) return *of_nodes;
  if (by_outline) return {outline_name, *by_outline};
  if (tags.empty()) return {outline_name, choices.fallback()};
  const MeshTag& first = **tags.begin();
  return {first.names[0], choices.fallback(first)};
}

/// Whether a face lies on the axis of symmetry. One that would be left open may also stop a little
/// short of it, since points are often kept off the axis to avoid dividing by 0.
bool is_on_axis(const MeshDomain& domain, const BoundaryFace& face, const std::string& outline_name,
                Side kind) {
  const Mesh& mesh = domain.mesh;
  if (!mesh.metric.is_axisymmetric()) return false;
  const int r = mesh.radial_coordinate();
  const auto furthest = [&](std::span<const Index> nodes) {
    double radius = 0;
    for (const Index node : nodes) radius = std::max(radius, mesh.points[node].at(r));
    return radius;
  };
  const double radius = furthest(domain.corners(face));
  const double reach = furthest(mesh.cell(face.cell));
  if (radius <= 1e-6 * reach) return true;
  if (!mesh.triangulated) return kind == Side::open && radius < 0.1 * reach;
  // Scattered points reach the axis if the nearest is within half of their typical step.
  const std::string inner_side{static_cast<char>('x' + mesh.metric.curved_direction), '-'};
  const Point size = domain.box[1] - domain.box[0];
  const double step =
      std::sqrt(size[0] * size[1] / static_cast<double>(domain.held_nodes().total()));
  return outline_name == inner_side && domain.box[0].at(r) < step / 2 &&
         (kind == Side::open || !domain.kinds.contains(inner_side));
}

/// The front and the back of a mesh that is one cell thick are not sides.
Kinds kinds_of_real_sides(const MeshDomain& domain) {
  Kinds kinds = domain.kinds;
  std::erase_if(kinds, [&](const auto& entry) {
    return domain.mesh.extrusion && domain.mesh.extrusion->cap_names.contains(entry.first);
  });
  return kinds;
}

void advise(MeshDomain& domain, const std::set<std::string>& open_holes, const Kinds& kinds) {
  for (const std::string& name : open_holes) {
    if (kinds.contains(name)) continue;
    domain.advice.push_back(
        fmt::format("the edge of a hole in the mesh is left open, so flow may pass through it. If "
                    "it is an obstacle, add {}=wall to {}",
                    name, Option{"bc"}));
  }
  const auto other = std::ranges::find(domain.sides, "other", &NamedSide::name);
  if (other != domain.sides.end() && other->kind == Side::open && !kinds.contains("other")) {
    domain.advice.push_back(fmt::format(
        "part of the boundary has no tag and is not on the bounding box, such as a curved wall or "
        "the edge of a hole. It is left open; if it is a wall, add other=wall to {}",
        Option{"bc"}));
  }
}

}  // namespace

void require_known_sides(const MeshDomain& domain, const std::set<std::string>& names) {
  for (const auto& [key, kind] : kinds_of_real_sides(domain)) {
    if (key.empty() || key == cuts_name || names.contains(key)) continue;
    refuse("{} names '{}', which is no part of this mesh's boundary. Use: {}", Option{"bc"}, key,
           fmt::join(names, ", "));
  }
}

std::set<std::string> assign_sides(MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  const Kinds kinds = kinds_of_real_sides(domain);
  domain.sides.clear();
  domain.advice.clear();
  Outline outline(domain);
  const TagIndex index(domain);
  Choices choices(kinds);
  // A body-fitted grid's tags take over the names of the box's sides.
  std::set<std::string> taken;
  for (const MeshTag& tag : domain.mesh.tags) taken.insert(tag.names.begin(), tag.names.end());

  std::map<std::string, double> exact_less_near;
  for (const BoundaryFace& face : domain.boundary) {
    const std::string name = outline.name(face, true);
    if (name.size() != 2) continue;
    const Index a = std::ranges::find(mesh.directions, name[0] - 'x') - mesh.directions.begin();
    exact_less_near[name] +=
        std::abs(face.area.at(a)) * (outline.name(face, false) == name ? 1 : -10);
  }
  std::set<std::string> sharp;
  for (const auto& [name, lead] : exact_less_near) {
    if (lead > 0) sharp.insert(name);
  }

  std::vector<NamedSide> chosen;
  std::map<std::string, Side> sides;
  std::set<std::string> open_holes;
  for (const BoundaryFace& face : domain.boundary) {
    const std::set<const MeshTag*> tags = index.of(face);
    std::string name = outline.name(face, true);
    // A curved wall also comes near the bounding box. Two things tell it from a ragged side of the
    // box: which sides the user names, and whether that side has points of its own on the box.
    if (sharp.contains(name) || (kinds.contains("other") && !choices.given({name})))
      name = outline.name(face, false);
    if (taken.contains(name)) name = tags.empty() ? "untagged" : "";
    NamedSide& side = chosen.emplace_back(choose_side(tags, name, choices));
    if (is_on_axis(domain, face, name, side.kind)) {
      side = {axis_name, Side::wall};
      static_cast<void>(choices.given({side.name}));
    }
    sides.emplace(side.name, side.kind);
    if (side.kind == Side::open && outline.is_hole(face)) open_holes.insert(side.name);
  }
  for (const auto& [name, kind] : sides) domain.sides.push_back({name, kind});
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    domain.boundary[k].side =
        static_cast<int>(std::distance(sides.begin(), sides.find(chosen[k].name)));
  }

  domain.node_kinds.assign(domain.mesh.points.size(), Side::open);
  for (const MeshTag& tag : domain.mesh.tags) {
    if (tag.nodes.empty()) continue;
    const Side kind = choices.given(tag.names).value_or(Side::open);
    for (const Index node : tag.nodes) domain.node_kinds[node] = kind;
  }
  advise(domain, open_holes, kinds);
  return choices.known();
}

}  // namespace divfree
