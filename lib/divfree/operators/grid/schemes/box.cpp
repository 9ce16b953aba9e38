#include "divfree/base/error.hpp"
#include "divfree/operators/grid/schemes/collocated.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {
namespace {

/// A stencil with a row for each of the edges. It gives the cell below the edge the weight `low`,
/// and the cell above it `high`, where those cells exist. Edge j is the low edge of cell j.
Stencil across_edges(Range edges, Index cells, bool periodic, double low, double high) {
  std::vector<Stencil::Entry> entries;
  for (Index j = edges.begin; j < edges.end; ++j) {
    if (j > 0 || periodic) entries.push_back({j - edges.begin, (j + cells - 1) % cells, low});
    if (j < cells) entries.push_back({j - edges.begin, j, high});
  }
  return {edges.size(), cells, std::move(entries)};
}

Stencil with_unit_row_sums(const Stencil& matrix) {
  std::vector<double> factors = matrix.row_sums();
  for (double& factor : factors) factor = 1 / factor;
  return Stencil::diagonal(factors) * matrix;
}

/// An operator with a row at each cell of a bounded axis. As in `periodic_points`, its `difference`
/// is left for the scheme to multiply.
AxisOperator bounded_cells(const Axis& axis) {
  const Index n = axis.size();
  AxisOperator op;
  for (Index i = 0; i < n; ++i) op.row_steps.push_back(axis.width(i));
  op.normal_weights = op.tangential_weights = op.row_steps;
  op.area = Stencil::diagonal(op.row_steps);
  op.difference = op.rows_to_points = op.normal_to_points = Stencil::identity(n);
  op.has_constant_mode = std::ranges::all_of(axis.sides, is_closed);
  for (const int end : {0, 1}) {
    const Side kind = axis.sides.at(end);
    op.ends.at(end) = {.value = is_wall(kind) ? Stencil(1, n, {}) : end_entry(n, end),
                       .holds_normal = kind == Side::fixed};
  }
  return op;
}

}  // namespace

/// The control volumes surround the corners of the cells. Each component is differenced along its
/// own axis, and averaged by width along the others. Corners on a side have a balance only at a
/// wall.
AxisOperator box_operator(const Axis& axis, Location location) {
  if (location != Location::centres) {
    refuse(
        "scheme box is for values at cell centres, and these are at {}. Use {} "
        "if they are at centres, or else another scheme",
        name(location), Option{"location", "centres"});
  }
  const bool periodic = axis.is_periodic();
  AxisOperator op = periodic ? periodic_points(axis, location) : bounded_cells(axis);
  op.balances_corners = true;
  const Index cells = op.rows();
  const Range edges{periodic || is_wall(axis.sides[0]) ? 0 : 1,
                    is_wall(axis.sides[1]) ? cells + 1 : cells};
  const Stencil mean = across_edges(edges, cells, periodic, 0.5, 0.5);
  op.difference = across_edges(edges, cells, periodic, -1, 1) * op.difference;
  op.area = mean * op.area;
  op.row_positions.assign(axis.edges().begin() + edges.begin, axis.edges().begin() + edges.end);
  op.row_steps = with_unit_row_sums(mean) * op.row_steps;
  op.rows_to_points = op.rows_to_points * with_unit_row_sums(mean.transposed());
  if (periodic ? cells % 2 == 0 : edges.size() > cells) {
    op.mass_checkerboard = alternating(edges.size());
  }
  return op;
}

}  // namespace divfree
