#include "divfree/geometry/inner_boundary.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/base/disjoint_sets.hpp"
#include "divfree/base/error.hpp"
#include "divfree/geometry/hanging_nodes.hpp"

namespace divfree {
namespace {

using namespace vector3;

bool lets_flow_pass(Side kind) { return kind == Side::open || kind == Side::periodic; }

class InnerBoundary {
public:
  explicit InnerBoundary(MeshDomain& domain) : domain_(domain), mesh_(domain.mesh) {
    if (domain.kinds.contains(cuts_name)) asked_ = domain.kinds.at(cuts_name);
  }

  /// Looks at the domain as it now is. Returns whether any faces are in contact.
  bool look() {
    contacts_ = find_contacts(domain_);
    if (pieces_.empty() && !contacts_.empty()) find_pieces();
    has_thin_wall_ = false;
    std::erase_if(contacts_, [&](Contact& contact) {
      std::erase_if(contact.covers, [&](const OuterFace& cover) {
        const bool stays_apart = is_thin_wall(contact.face, cover);
        has_thin_wall_ =
            has_thin_wall_ || (stays_apart && is_cut(contact.face, cover) && !is_named(cover));
        return stays_apart;
      });
      return contact.covers.empty();
    });
    return !contacts_.empty();
  }

  /// Makes the cells use one node wherever faces in contact have several. Returns how many nodes
  /// have become copies.
  Index merge_repeated_nodes() {
    if (asked_ && !lets_flow_pass(*asked_)) return 0;
    DisjointSets same(mesh_.node_count());
    for (const auto& [face, covers] : contacts_) {
      for (const OuterFace& cover : covers) {
        for (const auto& [a, b] : common_nodes(face, cover)) same.join(a, b);
      }
    }
    Index merged = 0;
    for (auto& [copy, node] : mesh_.copies) node = same.find(node);
    for (Index node = 0; node < mesh_.node_count(); ++node) {
      if (same.find(node) == node) continue;
      mesh_.copies[node] = same.find(node);
      ++merged;
    }
    mesh_.use_originals();
    return merged;
  }

  /// Returns how many cells have gained nodes.
  Index join_hanging_nodes() {
    const auto is_curved = [](CellType type) {
      return !is_polytope(type) && shape_of(type).linear != type;
    };
    const bool needs_cell_values =
        mesh_.dimension == 3 || domain_.comm().any(std::ranges::any_of(mesh_.types, is_curved));
    const Index changed = adopt_hanging_nodes(mesh_, contacts_);
    if (changed > 0 && domain_.on_nodes() && needs_cell_values) {
      refuse(
          "the mesh has hanging nodes. In 3-D, and on second-order cells, they can be joined only "
          "for values on cells, and these are on nodes. Give cell values, or a conforming mesh");
    }
    return changed;
  }

  /// Tags the faces that still touch, if the user has given cuts a kind. Returns whether it did.
  /// @throws Error if there are such faces and no kind.
  bool tag_the_rest() {
    MeshTag cuts{{cuts_name}, {}, {}};
    for (const auto& [face, covers] : contacts_) {
      for (const OuterFace& cover : covers) {
        if (!touches(face, cover)) continue;
        cuts.faces.insert(cuts.faces.end(), {face.nodes, cover.nodes});
        if (asked_ && !lets_flow_pass(*asked_)) continue;
        refuse(
            "cells {} and {} of the mesh touch near ({:.6g}, {:.6g}, {:.6g}), but their faces do "
            "not conform: neither is tiled by faces of the other side, as at hanging nodes. Give a "
            "conforming mesh or, if there is a thin wall, add {}=wall to {}",
            mesh_.cell_number(face.cell), mesh_.cell_number(cover.cell), cover.centre[0],
            cover.centre[1], cover.centre[2], cuts_name, Option{"bc"});
      }
    }
    if (cuts.faces.empty()) return false;
    mesh_.tags.push_back(std::move(cuts));
    return true;
  }

  /// Whether a cut was left as a thin wall because of a kind that was not meant for it alone.
  [[nodiscard]] bool has_thin_wall() const { return has_thin_wall_; }

private:
  void find_pieces() {
    DisjointSets linked(mesh_.node_count());
    for (Index cell = 0; cell < mesh_.cell_count(); ++cell) {
      for (const Index node : mesh_.cell(cell)) linked.join(mesh_.cell(cell)[0], node);
    }
    const std::vector<Index> pieces = domain_.held_nodes().merge_sets(std::move(linked));
    for (Index cell = 0; cell < mesh_.cell_count(); ++cell)
      pieces_.push_back(pieces[mesh_.cell(cell)[0]]);
  }

  [[nodiscard]] std::vector<std::pair<Index, Index>> common_nodes(const OuterFace& a,
                                                                  const OuterFace& b) const {
    std::vector<std::pair<Index, Index>> pairs;
    for (const Index own : a.nodes) {
      const auto distance = [&](Index other) { return length(mesh_.offset(own, other)); };
      const Index nearest = std::ranges::min(b.nodes, {}, distance);
      if (distance(nearest) <= same_place_tolerance(a, b)) pairs.emplace_back(own, nearest);
    }
    return pairs;
  }

  /// Whether two faces have all their nodes in the same places.
  [[nodiscard]] bool is_cut(const OuterFace& a, const OuterFace& b) const {
    return a.nodes.size() == b.nodes.size() && common_nodes(a, b).size() == a.nodes.size();
  }

  [[nodiscard]] const MeshTag* tag_of(const OuterFace& face) const {
    const auto tag = std::ranges::find(mesh_.tags, domain_.sides[face.side].name,
                                       [](const MeshTag& own) { return own.names[0]; });
    return tag == mesh_.tags.end() ? nullptr : &*tag;
  }

  /// Whether the user has named the face's tag. A body-fitted grid's tags do not count, since a
  /// C-grid has its wake on the same side as its body.
  [[nodiscard]] bool is_named(const OuterFace& face) const {
    const MeshTag* tag = tag_of(face);
    const auto is_given = [&](const std::string& name) {
      return domain_.kinds.contains(name) && !name.ends_with('-') && !name.ends_with('+');
    };
    return tag != nullptr && std::ranges::any_of(tag->names, is_given);
  }

  /// A wall that the user gave to all sides, or to those without a tag, is not meant for hanging
  /// nodes, nor for the cuts between separate pieces such as partitions.
  [[nodiscard]] bool is_thin_wall(const OuterFace& a, const OuterFace& b) const {
    if (lets_flow_pass(domain_.sides[a.side].kind) || lets_flow_pass(domain_.sides[b.side].kind))
      return false;
    if (is_named(a)) return true;
    if (asked_) return false;
    const MeshTag* tag = tag_of(a);
    return (tag != nullptr && !tag->faces.empty()) ||
           (is_cut(a, b) && pieces_[a.cell] == pieces_[b.cell]);
  }

  /// Faces that are only near each other may have a thin body between them. But two separate pieces
  /// that are this near meet along a curve, which each has cut into faces of its own.
  [[nodiscard]] bool touches(const OuterFace& a, const OuterFace& b) const {
    const auto height = [&](const Point& place) {
      return std::abs(inner(place - a.centre, a.normal));
    };
    if (pieces_[a.cell] != pieces_[b.cell])
      return height(b.centre) < std::min(a.depth, b.depth) / 4;
    return is_cut(a, b) || std::ranges::all_of(b.nodes, [&](Index node) {
             return height(mesh_.points[node]) <= same_place_tolerance(a, b);
           });
  }

  MeshDomain& domain_;
  Mesh& mesh_;
  std::optional<Side> asked_;      ///< The kind that the user gave to cuts.
  std::vector<Contact> contacts_;  ///< Those that are not thin walls.
  std::vector<Index> pieces_;      ///< For each cell, its connected piece of the given mesh.
  bool has_thin_wall_ = false;
};

}  // namespace

std::vector<std::string> close_inner_boundary(MeshDomain& domain,
                                              const std::function<void()>& refresh) {
  InnerBoundary inner(domain);
  std::vector<std::string> notes;
  const auto look_again = [&] {
    refresh();
    return inner.look();
  };
  bool has_contacts = inner.look();
  if (const Index merged = has_contacts ? inner.merge_repeated_nodes() : 0; merged > 0) {
    notes.push_back(
        fmt::format("the mesh was cut open where {} nodes repeat others, and has been joined "
                    "there. If the cut is a thin wall, add {}=wall to {}",
                    merged, cuts_name, Option{"bc"}));
    has_contacts = look_again();
  }
  if (const Index changed = has_contacts ? inner.join_hanging_nodes() : 0; changed > 0) {
    notes.push_back(fmt::format(
        "the mesh has hanging nodes, which have become corners of the {} larger cells that they "
        "lie on",
        changed));
    has_contacts = look_again();
  }
  if (has_contacts && inner.tag_the_rest()) refresh();
  if (inner.has_thin_wall()) {
    notes.push_back(
        fmt::format("some boundary faces lie on each other, and are taken for a thin wall. If the "
                    "mesh is only cut open there, add {}=open to {}",
                    cuts_name, Option{"bc"}));
  }
  return notes;
}

}  // namespace divfree
