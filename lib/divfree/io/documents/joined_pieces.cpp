#include "divfree/io/documents/joined_pieces.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "divfree/geometry/point_tree.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree::documents {
namespace {

/// For each point of a piece, the shortest distance to the next or previous node of a cell. It is 0
/// for a point that no cell uses.
std::vector<double> local_spacings(const VtuPiece& piece) {
  using namespace vector3;
  std::vector<double> spacings(piece.points.size());
  for (Index k = 0; k < piece.cell_count(); ++k) {
    const std::span<const Index> nodes = piece.cell(k);
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      const Index next = nodes[(n + 1) % nodes.size()];
      const double step = length(piece.points[nodes[n]] - piece.points[next]);
      for (const Index node : {nodes[n], next}) {
        if (step > 0 && (spacings[node] == 0 || step < spacings[node])) spacings[node] = step;
      }
    }
  }
  return spacings;
}

/// The points of all pieces in one list.
class AllPoints {
public:
  explicit AllPoints(const std::vector<VtuPiece>& pieces) {
    for (const VtuPiece& piece : pieces) {
      points_.insert(points_.end(), piece.points.begin(), piece.points.end());
      ids_.insert(ids_.end(), piece.global_ids.begin(), piece.global_ids.end());
      ends_.push_back(std::ssize(points_));
      const std::vector<double> spacings = local_spacings(piece);
      spacings_.insert(spacings_.end(), spacings.begin(), spacings.end());
    }
    if (ids_.size() != points_.size()) ids_.assign(points_.size(), 0);
  }

  /// For each point, the first of the list that is the same node.
  [[nodiscard]] std::vector<Index> first_copies() const {
    const PointTree tree(points_);
    std::vector<Index> first;
    for (Index point = 0; point < std::ssize(points_); ++point) {
      const std::vector<Index> copies = copies_of(point, tree);
      const auto in_one_piece = [&](Index a, Index b) { return piece_of(a) == piece_of(b); };
      // Two nodes of one piece in one place may be the faces of a thin wall. Only the kinds of the
      // sides can tell, so all copies of such a node are left for the mesh to close as a cut.
      const bool is_clear = std::ranges::adjacent_find(copies, in_one_piece) == copies.end();
      first.push_back(is_clear && copies.front() < point ? first[copies.front()] : point);
    }
    return first;
  }

private:
  [[nodiscard]] Index piece_of(Index point) const {
    return std::ranges::upper_bound(ends_, point) - ends_.begin();
  }

  /// Returns the point and its copies in rising order. Each piece may have rounded the coordinates
  /// in its own way, so copies need only be far closer than the nodes of their cells.
  [[nodiscard]] std::vector<Index> copies_of(Index point, const PointTree& tree) const {
    constexpr double share_of_spacing = 1e-3;
    constexpr std::size_t most = 64;
    constexpr double tiny = std::numeric_limits<double>::min();  // It finds exact copies.
    std::vector<Index> copies{point};
    for (const auto& [distance, other] :
         tree.nearest(points_[point], most, std::max(share_of_spacing * spacings_[point], tiny))) {
      if (other != point && ids_[other] == ids_[point] &&
          distance <= share_of_spacing * spacings_[other])
        copies.push_back(other);
    }
    std::ranges::sort(copies);
    return copies;
  }

  std::vector<Point> points_;
  std::vector<double> ids_, spacings_;
  std::vector<Index> ends_;
};

/// A piece owns the nodes that its own cells use, unless it marks them as ghosts. If no piece owns
/// a node, all its copies count.
void choose_node_sources(const std::vector<VtuPiece>& pieces, JoinedRows& nodes) {
  std::vector<bool> is_owned(nodes.places);
  for (std::size_t p = 0; p < pieces.size(); ++p) {
    for (Index k = 0; k < pieces[p].cell_count(); ++k) {
      for (const Index node : pieces[p].cell(k)) {
        if (pieces[p].is_ghost_cell[k] || pieces[p].is_ghost_point[node]) continue;
        JoinedRow& row = nodes.of_piece[p][node];
        row.is_source = true;
        is_owned[row.place] = true;
      }
    }
  }
  for (std::vector<JoinedRow>& rows : nodes.of_piece) {
    for (JoinedRow& row : rows) row.is_source = row.is_source || !is_owned[row.place];
  }
}

JoinedRows join_nodes(const std::vector<VtuPiece>& pieces, MeshBuilder& builder) {
  const std::vector<Index> first =
      pieces.size() > 1 ? AllPoints(pieces).first_copies() : std::vector<Index>();
  JoinedRows nodes;
  std::vector<Index> places;
  for (const VtuPiece& piece : pieces) {
    std::vector<JoinedRow>& rows = nodes.of_piece.emplace_back();
    for (const Point& point : piece.points) {
      const Index number = std::ssize(places);
      const bool is_first = first.empty() || first[number] == number;
      if (is_first) builder.add_points(point, 3);
      places.push_back(is_first ? nodes.places++ : places[first[number]]);
      rows.push_back({places.back()});
    }
  }
  choose_node_sources(pieces, nodes);
  return nodes;
}

std::vector<Index> renumbered(std::span<const Index> nodes, const std::vector<JoinedRow>& rows) {
  std::vector<Index> places;
  for (const Index node : nodes) places.push_back(rows[node].place);
  return places;
}

void add_cell(const VtuPiece& piece, Index cell, const std::vector<JoinedRow>& nodes,
              MeshBuilder& builder) {
  if (!piece.faces.contains(cell)) {
    builder.add_cell(piece.types[cell], renumbered(piece.cell(cell), nodes));
    return;
  }
  CellFaces faces;
  for (const std::vector<Index>& face : piece.faces.at(cell))
    faces.push_back(renumbered(face, nodes));
  builder.add_polyhedron(std::move(faces));
}

JoinedRows join_cells(const std::vector<VtuPiece>& pieces, const JoinedRows& nodes,
                      MeshBuilder& builder) {
  std::vector<int> copies(nodes.places);
  JoinedRows cells;
  for (std::size_t p = 0; p < pieces.size(); ++p) {
    for (const JoinedRow& row : nodes.of_piece[p]) ++copies[row.place];
    cells.of_piece.emplace_back(pieces[p].cell_count());
  }
  // A cell can be in two pieces only if all its nodes are, so only such cells are remembered.
  std::map<std::vector<Index>, Index> shared;
  for (const bool ghosts : {false, true}) {
    for (std::size_t p = 0; p < pieces.size(); ++p) {
      for (Index k = 0; k < pieces[p].cell_count(); ++k) {
        if (pieces[p].is_ghost_cell[k] != ghosts) continue;
        std::vector<Index> key = renumbered(pieces[p].cell(k), nodes.of_piece[p]);
        std::ranges::sort(key);
        if (const auto earlier = shared.find(key); earlier != shared.end()) {
          cells.of_piece[p][k] = {earlier->second, !ghosts};
        } else if (!ghosts) {
          if (!key.empty() && std::ranges::all_of(key, [&](Index n) { return copies[n] > 1; }))
            shared.emplace(std::move(key), cells.places);
          cells.of_piece[p][k] = {cells.places++, true};
          add_cell(pieces[p], k, nodes.of_piece[p], builder);
        }
      }
    }
  }
  return cells;
}

}  // namespace

Joining join_pieces(const std::vector<VtuPiece>& pieces, MeshBuilder& builder) {
  Joining joining{.nodes = join_nodes(pieces, builder)};
  joining.cells = join_cells(pieces, joining.nodes, builder);
  return joining;
}

}  // namespace divfree::documents
