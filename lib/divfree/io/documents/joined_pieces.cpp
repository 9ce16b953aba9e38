#include "divfree/io/documents/joined_pieces.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "divfree/base/error.hpp"
#include "divfree/geometry/point_tree.hpp"
#include "divfree/geometry/vector3.hpp"
#include "divfree/io/documents/vtu_cells.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"

namespace divfree::documents {
namespace {

/// Returns what an earlier pass over the files has read of a Piece.
const VtuPiece& same_piece(const std::vector<VtuPiece>& pieces, std::size_t number,
                           pugi::xml_node element) {
  if (number >= pieces.size() ||
      count_in(element, "NumberOfPoints") != std::ssize(pieces[number].points) ||
      count_in(element, "NumberOfCells") != pieces[number].cell_count())
    refuse("a Piece has changed during the run. Run again");
  return pieces[number];
}

/// What the cells of a piece say about each of its points.
struct PointUse {
  /// The shortest distance to the next or previous node of a cell. It is 0 if no cell uses the
  /// point.
  std::vector<double> spacings;
  /// A piece owns the nodes that its own cells use, unless it marks them as ghosts.
  std::vector<bool> is_owned;
};

std::vector<PointUse> survey_cells(const VtkStep& step, const std::vector<VtuPiece>& pieces) {
  using namespace vector3;
  std::vector<PointUse> uses;
  step.for_each_piece([&](const VtkFile& file, pugi::xml_node element, std::size_t number) {
    const VtuPiece& piece = same_piece(pieces, number, element);
    std::vector<double> spacings(piece.points.size());
    std::vector<bool> is_owned(piece.points.size());
    for_each_cell(file, element, [&](const VtuCell& cell) {
      for (std::size_t n = 0; n < cell.nodes.size(); ++n) {
        const Index node = cell.nodes[n];
        const Index next = cell.nodes[n + 1 < cell.nodes.size() ? n + 1 : 0];
        const double edge = length(piece.points[node] - piece.points[next]);
        for (const Index end : {node, next}) {
          if (edge > 0 && (spacings[end] == 0 || edge < spacings[end])) spacings[end] = edge;
        }
        if (!piece.is_ghost_cell[cell.row] && !piece.is_ghost_point[node]) is_owned[node] = true;
      }
    });
    uses.push_back({std::move(spacings), std::move(is_owned)});
  });
  return uses;
}

/// The points of all pieces in one list.
class AllPoints {
public:
  AllPoints(const std::vector<VtuPiece>& pieces, const std::vector<PointUse>& uses) {
    for (const VtuPiece& piece : pieces) {
      points_.insert(points_.end(), piece.points.begin(), piece.points.end());
      ids_.insert(ids_.end(), piece.global_ids.begin(), piece.global_ids.end());
      ends_.push_back(std::ssize(points_));
    }
    for (const PointUse& use : uses)
      spacings_.insert(spacings_.end(), use.spacings.begin(), use.spacings.end());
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

JoinedRows join_nodes(const VtkStep& step, const std::vector<VtuPiece>& pieces,
                      MeshBuilder& builder) {
  if (pieces.size() == 1) {
    const Index count = std::ssize(pieces[0].points);
    for (const Point& point : pieces[0].points) builder.add_points(point, 3);
    return {{{count, {{0, 0, count, count > 0}}}}, count};
  }
  const std::vector<PointUse> uses = survey_cells(step, pieces);
  const std::vector<Index> first = AllPoints(pieces, uses).first_copies();
  std::vector<Index> places;
  std::vector<bool> has_owner;
  for (std::size_t p = 0; p < pieces.size(); ++p) {
    for (std::size_t row = 0; row < pieces[p].points.size(); ++row) {
      const Index number = std::ssize(places);
      const bool is_first = first[number] == number;
      places.push_back(is_first ? std::ssize(has_owner) : places[first[number]]);
      if (is_first) {
        builder.add_points(pieces[p].points[row], 3);
        has_owner.push_back(false);
      }
      if (uses[p].is_owned[row]) has_owner[places.back()] = true;
    }
  }
  JoinedRows nodes{.places = std::ssize(has_owner)};
  auto place = places.begin();
  for (const PointUse& use : uses) {
    PieceRows& rows = nodes.of_piece.emplace_back(PieceRows{std::ssize(use.is_owned), {}});
    // If no piece owns a node, all its copies count.
    for (Index row = 0; row < rows.count; ++row, ++place)
      rows.add(row, *place, use.is_owned[row] || !has_owner[*place]);
  }
  return nodes;
}

/// Adds the cells of all pieces to a builder, and notes their places.
class CellJoiner {
public:
  CellJoiner(const std::vector<VtuPiece>& pieces, Joining& joining, MeshBuilder& builder)
      : pieces_(pieces), joining_(joining), builder_(builder), copies_(joining.nodes.places) {
    joining.by_dimension = {};
    for (std::size_t p = 0; p < pieces.size(); ++p) {
      for (const Index place : joining.nodes.of_piece[p].places()) ++copies_[place];
      for (JoinedRows& rows : joining.by_dimension)
        rows.of_piece.push_back({pieces[p].cell_count(), {}});
    }
  }

  void add_all(const VtkStep& step) {
    step.for_each_piece([&](const VtkFile& file, pugi::xml_node element, std::size_t piece) {
      const std::vector<bool>& is_ghost = same_piece(pieces_, piece, element).is_ghost_cell;
      const std::vector<Index> places = joining_.nodes.of_piece[piece].places();
      for_each_cell(file, element, [&](VtuCell& cell) {
        for (Index& node : cell.nodes) node = places[node];
        for (std::vector<Index>& face : cell.faces) {
          for (Index& node : face) node = places[node];
        }
        add(cell, piece, is_ghost[cell.row]);
      });
    });
    for (const auto& [key, piece, row] : ghosts_) {
      if (const auto owned = shared_.find(key); owned != shared_.end())
        note(piece, row, owned->second, false);
    }
  }

private:
  /// The sorted nodes of a cell.
  using Key = std::vector<Index>;
  struct Ghost {
    Key key;
    std::size_t piece;
    Index row;
  };

  void add(const VtuCell& cell, std::size_t piece, bool is_ghost) {
    // A cell can be in two pieces only if all its nodes are, so only such cells are remembered.
    const auto is_shared = [&](Index node) { return copies_[node] > 1; };
    if (cell.nodes.empty() || !std::ranges::all_of(cell.nodes, is_shared)) {
      if (!is_ghost) note(piece, cell.row, build(cell), true);
      return;
    }
    Key key = cell.nodes;
    std::ranges::sort(key);
    if (is_ghost) {
      ghosts_.push_back({std::move(key), piece, cell.row});
      return;
    }
    const auto [entry, is_new] = shared_.try_emplace(std::move(key));
    if (is_new) entry->second = build(cell);
    note(piece, cell.row, entry->second, true);
  }

  CellPlace build(const VtuCell& cell) {
    const CellPlace place = cell.type == VTK_POLYHEDRON ? builder_.add_polyhedron(cell.faces)
                                                        : builder_.add_cell(cell.type, cell.nodes);
    ++joining_.by_dimension[place.dimension].places;
    return place;
  }

  void note(std::size_t piece, Index row, CellPlace place, bool is_source) {
    joining_.by_dimension[place.dimension].of_piece[piece].add(row, place.number, is_source);
  }

  const std::vector<VtuPiece>& pieces_;
  Joining& joining_;
  MeshBuilder& builder_;
  std::vector<int> copies_;  ///< How many pieces have each node.
  std::map<Key, CellPlace> shared_;
  std::vector<Ghost> ghosts_;
};

}  // namespace

Joining join_pieces(const VtkStep& step, MeshBuilder& builder) {
  const std::vector<VtuPiece> pieces = step.read_pieces();
  Joining joining{.nodes = join_nodes(step, pieces, builder)};
  builder.select_cells([&] { CellJoiner(pieces, joining, builder).add_all(step); });
  joining.dimension = builder.dimension();
  return joining;
}

}  // namespace divfree::documents
