#include "divfree/geometry/node_columns.hpp"

#include "divfree/arrays/flat_layout.hpp"

namespace divfree {
namespace {

SparseMatrix select_columns(const Comm& comm, const NodeColumns& columns, const Shape& node_shape) {
  SparseRows rows;
  const Range own = FlatLayout(comm, {node_shape}).own();
  for (Index node = own.begin; node < own.end; ++node) {
    rows.add(columns.of_node[node], 1);
    rows.end_row();
  }
  return {comm, rows, FlatLayout(comm, {columns.shape()}).own().size()};
}

}  // namespace

ColumnTransfer::ColumnTransfer(const Comm& comm, const NodeColumns& columns,
                               const Shape& node_shape)
    : selection_(select_columns(comm, columns, node_shape)),
      sizes_(selection_.transposed_times(std::vector<double>(selection_.local_rows(), 1))) {}

void ColumnTransfer::sum(const Slab& nodes, Slab& columns) const {
  std::ranges::copy(selection_.transposed_times(nodes.values()), columns.values().begin());
}

void ColumnTransfer::average(const Slab& nodes, Slab& columns) const {
  sum(nodes, columns);
  std::ranges::transform(columns.values(), sizes_, columns.values().begin(), std::divides());
}

void ColumnTransfer::repeat(const Slab& columns, Slab& nodes) const {
  selection_.multiply(columns.values(), nodes.values());
}

void ColumnTransfer::divide(const Slab& columns, Slab& nodes) const {
  std::vector<double> shares(sizes_.size());
  std::ranges::transform(columns.values(), sizes_, shares.begin(), std::divides());
  selection_.multiply(shares, nodes.values());
}

}  // namespace divfree
