#include "divfree/geometry/hanging_nodes.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "divfree/geometry/polytopes.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Nodes = std::vector<Index>;
using Edge = std::pair<Index, Index>;

Edge edge_of(Index a, Index b) { return {std::min(a, b), std::max(a, b)}; }

/// The nodes that hang on each edge.
class SplitEdges {
public:
  explicit SplitEdges(const Mesh& mesh) : mesh_(mesh) {}

  /// `path` runs from one end of an edge to the other.
  void add(const Nodes& path) {
    if (path.size() < 3) return;
    const Edge whole = edge_of(path.front(), path.back());
    hanging_[whole].insert(path.begin() + 1, path.end() - 1);
    for (std::size_t k = 1; k < path.size(); ++k)
      parts_.emplace(whole, edge_of(path[k - 1], path[k]));
  }

  /// The cells round an edge may each split it differently. This passes nodes between each edge and
  /// its parts until all agree.
  void reconcile() {
    for (bool has_changed = true; has_changed;) {
      has_changed = false;
      const auto pass = [&](const Edge& from, const Edge& to) {
        for (const Index node : on(from.first, from.second)) {
          if (is_between(node, to) && hanging_[to].insert(node).second) has_changed = true;
        }
      };
      for (const auto& [whole, part] : parts_) {
        pass(part, whole);
        pass(whole, part);
      }
    }
  }

  /// The nodes between a and b, in that order.
  [[nodiscard]] Nodes on(Index a, Index b) const {
    const auto found = hanging_.find(edge_of(a, b));
    if (found == hanging_.end()) return {};
    Nodes nodes(found->second.begin(), found->second.end());
    std::ranges::sort(nodes, {},
                      [&](Index n) { return inner(mesh_.offset(a, n), mesh_.offset(a, b)); });
    return nodes;
  }

  /// A ring of nodes with those that hang on its edges.
  [[nodiscard]] Nodes refined(std::span<const Index> ring) const {
    Nodes result;
    for (std::size_t k = 0; k < ring.size(); ++k) {
      result.push_back(ring[k]);
      std::ranges::copy(on(ring[k], ring[(k + 1) % ring.size()]), std::back_inserter(result));
    }
    return result;
  }

private:
  [[nodiscard]] bool is_between(Index node, const Edge& edge) const {
    return inner(mesh_.offset(node, edge.first), mesh_.offset(node, edge.second)) < 0;
  }

  const Mesh& mesh_;
  std::map<Edge, std::set<Index>> hanging_;
  std::set<std::pair<Edge, Edge>> parts_;  ///< Pairs of an edge and a shorter one along it.
};

/// The edges that belong to only one of the covers. In 2-D the covers are edges themselves.
std::set<Edge> outline_of(const Contact& contact, const SplitEdges& split) {
  std::set<Edge> outline;
  for (const OuterFace& cover : contact.covers) {
    const Nodes ring = cover.nodes.size() == 2 ? cover.nodes : split.refined(cover.nodes);
    for (std::size_t k = 0; k < (ring.size() == 2 ? 1 : ring.size()); ++k) {
      const auto [edge, is_new] = outline.insert(edge_of(ring[k], ring[(k + 1) % ring.size()]));
      if (!is_new) outline.erase(edge);
    }
  }
  return outline;
}

/// If the covers' outline is that of the face, returns its path along each of the face's edges.
std::vector<Nodes> paths_along_edges(const Contact& contact, const SplitEdges& split) {
  const Nodes& corners = contact.face.nodes;
  std::set<Edge> rest = outline_of(contact, split);
  std::vector<Nodes> paths;
  std::set<Index> passed;
  Index at = corners[0];
  while (!rest.empty()) {
    const auto edge = std::ranges::find_if(
        rest, [&](const Edge& own) { return own.first == at || own.second == at; });
    if (edge == rest.end() || !passed.insert(at).second) return {};
    if (std::ranges::count(corners, at) > 0) paths.push_back({at});
    at = edge->first == at ? edge->second : edge->first;
    paths.back().push_back(at);
    rest.erase(edge);
  }
  const bool is_whole = corners.size() == 2 ? paths.size() == 1 && at == corners[1]
                                            : paths.size() == corners.size() && at == corners[0];
  return is_whole ? paths : std::vector<Nodes>();
}

/// Returns the contacts whose covers tile their faces, by cell, and notes their split edges.
std::multimap<Index, const Contact*> find_tilings(std::span<const Contact> contacts,
                                                  SplitEdges& split) {
  std::vector<const Contact*> waiting;
  for (const Contact& contact : contacts) {
    if (contact.covers.size() > 1 || contact.covers[0].nodes.size() > contact.face.nodes.size())
      waiting.push_back(&contact);
  }
  std::multimap<Index, const Contact*> tilings;
  const auto is_tiled = [&](const Contact* contact) {
    const std::vector<Nodes> paths = paths_along_edges(*contact, split);
    for (const Nodes& path : paths) split.add(path);
    if (!paths.empty()) tilings.emplace(contact->face.cell, contact);
    return !paths.empty();
  };
  // Covers of different sizes fit together only once their own edges are split.
  while (std::erase_if(waiting, is_tiled) > 0) split.reconcile();
  return tilings;
}

void add_to_tags(std::vector<MeshTag>& tags, const SplitEdges& split) {
  for (MeshTag& tag : tags) {
    for (Nodes& face : tag.faces) {
      Nodes all = face;
      for (std::size_t i = 0; i < face.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j)
          std::ranges::copy(split.on(face[i], face[j]), std::back_inserter(all));
      }
      face = std::move(all);
    }
  }
}

}  // namespace

Index adopt_hanging_nodes(Mesh& mesh, std::span<const Contact> contacts) {
  SplitEdges split(mesh);
  const std::multimap<Index, const Contact*> tilings = find_tilings(contacts, split);
  if (tilings.empty()) return 0;
  const Mesh given = mesh;
  mesh.clear_cells();
  Index changed = 0;
  for (Index cell = 0; cell < given.cell_count(); ++cell) {
    if (mesh.dimension == 2) {
      const Nodes ring = split.refined(given.corners(cell));
      const bool gains = ring.size() > given.corners(cell).size();
      mesh.add_cell(gains ? CellType::polygon : given.types[cell],
                    gains ? std::span(ring) : given.cell(cell));
      changed += gains ? 1 : 0;
      continue;
    }
    const CellFaces own = cell_faces(given, cell);
    CellFaces faces = own;
    for (auto [at, end] = tilings.equal_range(cell); at != end; ++at) {
      std::erase(faces, at->second->face.nodes);
      for (const OuterFace& cover : at->second->covers) faces.push_back(cover.nodes);
    }
    for (Nodes& face : faces) face = split.refined(face);
    changed += faces != own ? 1 : 0;
    if (faces != own || is_polytope(given.types[cell])) {
      mesh.add_polyhedron(faces);
    } else {
      mesh.add_cell(given.types[cell], given.cell(cell));
    }
  }
  add_to_tags(mesh.tags, split);
  return changed;
}

}  // namespace divfree
