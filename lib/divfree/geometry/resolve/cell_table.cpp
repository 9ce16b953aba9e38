#include "divfree/geometry/resolve/cell_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "divfree/base/error.hpp"
#include "divfree/base/exchange.hpp"
#include "divfree/base/scramble.hpp"

namespace divfree::resolving {
namespace {

/// Whether a 2-D cell with the nodes of a second-order one is really a polygon, since the nodes
/// after its corners do not lie about midway along its edges.
bool is_really_polygon(const Mesh& mesh, Index cell) {
  using namespace vector3;
  const std::span<const Index> nodes = mesh.cell(cell);
  const std::size_t corners = mesh.corners(cell).size();
  const auto is_sound = [&](Index node) { return node >= 0 && node < mesh.node_count(); };
  if (mesh.types[cell] == CellType::polygon) return true;
  if (!std::ranges::all_of(nodes, is_sound)) return false;
  for (std::size_t k = 0; k < corners; ++k) {
    const Point edge = mesh.offset(nodes[k], nodes[(k + 1) % corners]);
    if (length(mesh.offset(nodes[k], nodes[corners + k]) - 0.5 * edge) > 0.45 * length(edge))
      return true;
  }
  return false;
}

/// A row of 6, 8 or 9 nodes may be a polygon or a second-order cell, and no table mixes the two. A
/// vote decides, since a few second-order cells may be strongly curved.
void settle_polygons(const Comm& comm, Mesh& mesh) {
  double lead = 0;
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    if (mesh.cell(cell).size() > 4) lead += is_really_polygon(mesh, cell) ? 1 : -1;
  }
  const bool has_polygons =
      comm.sum(lead) > 0 || comm.any(std::ranges::count(mesh.types, CellType::polygon) > 0);
  for (Index cell = 0; cell < mesh.cell_count() && has_polygons; ++cell) {
    if (mesh.cell(cell).size() > 4) mesh.types[cell] = CellType::polygon;
  }
}

}  // namespace

NumberArray whole_numbers(NumberArray array, const Option& option, std::size_t axes) {
  const auto is_whole = [](double v) { return v == std::floor(v) && std::abs(v) < 0x1p53; };
  if (!std::ranges::all_of(array.values, is_whole)) {
    refuse("{}: '{}' has values that are not whole numbers. Give {}", option, array.name,
           axes == 1 ? "node types" : "node indices");
  }
  keep_last_axes(array, axes, option);
  return array;
}

CellRows::CellRows(Comm comm, const CellTable& table, int dimension) : comm_(std::move(comm)) {
  comm_.fail_together([&] {
    table_ = whole_numbers(table.read({comm_.rank(), comm_.size()}), {"cells"}, 2);
  });
  const std::vector<Index> shape =
      table_.shape.size() == 2 ? table_.shape : std::vector<Index>{1, std::ssize(table_.values)};
  // No cell has as many nodes as a portion has cells, so each portion decides as the whole would.
  const bool has_long_rows =
      shape[1] >= fewest_cells_in_portion && shape[1] > shape[0] && shape[0] > 2;
  is_transposed_ =
      has_long_rows || (!cell_type(dimension, shape[1]) && cell_type(dimension, shape[0]));
  width_ = shape[is_transposed_ ? 0 : 1];
  cells_ = number_in_turn(comm_, shape[is_transposed_ ? 1 : 0]).first;
}

std::uint64_t CellRows::hash() const {
  std::uint64_t sum = 0;
  for (Index cell = 0; cell < cells_.size(); ++cell) {
    std::uint64_t hash = scramble(cells_.begin + cell);
    for (Index k = 0; k < width_; ++k) hash = scramble(hash + entry(cell, k));
    sum += hash;
  }
  const std::vector<std::uint64_t> sums = concatenate(comm_, std::vector{sum});
  return std::reduce(sums.begin(), sums.end());
}

Mesh CellRows::make_mesh(PointSet set) const {
  Mesh mesh{.dimension = set.dimension, .points = std::move(set.points)};
  // MATLAB and Fortran count from 1, and may pad with 0. No row is padded before its last corner.
  std::array extremes{-HUGE_VAL, -HUGE_VAL};  // Less the lowest node, and the highest.
  for (Index cell = 0; cell < cells_.size(); ++cell) {
    for (Index k = 0; k < width_; ++k) {
      const auto node = static_cast<double>(entry(cell, k));
      if (node > 0 || k <= mesh.dimension)
        extremes = {std::max(extremes[0], -node), std::max(extremes[1], node)};
    }
  }
  comm_.max_each(extremes);
  const Index base = extremes == std::array{-1.0, static_cast<double>(mesh.points.size())} ? 1 : 0;

  comm_.fail_together([&] {
    mesh.nodes.reserve(table_.values.size());
    mesh.starts.reserve(cells_.size() + 1);
    std::vector<Index> nodes;
    for (Index cell = 0; cell < cells_.size(); ++cell) {
      nodes.resize(width_);
      for (Index k = 0; k < width_; ++k) nodes[k] = entry(cell, k) - base;
      while (std::ssize(nodes) > mesh.dimension + 1 &&
             (nodes.back() == -1 || nodes.back() == -1 - base))
        nodes.pop_back();
      std::optional<CellType> type = cell_type(mesh.dimension, std::ssize(nodes));
      if (!type && mesh.dimension == 2 && nodes.size() > 4) type = CellType::polygon;
      if (!type) {
        refuse(
            "{}: cell {} has {} nodes, which no cell in {}-D has. Give a row of node indices for "
            "each cell; flow on a surface is not handled",
            Option{"cells"}, cells_.begin + cell, nodes.size(), mesh.dimension);
      }
      mesh.add_cell(*type, nodes);
    }
  });
  if (mesh.dimension == 2) settle_polygons(comm_, mesh);
  return mesh;
}

}  // namespace divfree::resolving
