#pragma once

#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/arrays/sparse_matrix.hpp"

namespace divfree {

/// In a mesh that is one cell thick, the nodes behind each other form a column, which is one node
/// of the 2-D mesh. Columns are in the order of their first nodes.
struct NodeColumns {
  std::vector<Index> of_node;
  std::vector<Index> first_nodes;

  /// The shape of an array with a value for each column.
  [[nodiscard]] Shape shape() const { return {std::ssize(first_nodes), 1, 1}; }
};

/// Moves values between nodes and their columns. Everything is collective.
class ColumnTransfer {
public:
  ColumnTransfer(const Comm& comm, const NodeColumns& columns, const Shape& node_shape);

  void average(const Slab& nodes, Slab& columns) const;
  void repeat(const Slab& columns, Slab& nodes) const;
  /// These are the transposes of `average` and `repeat`.
  void divide(const Slab& columns, Slab& nodes) const;
  void sum(const Slab& nodes, Slab& columns) const;

private:
  SparseMatrix selection_;     ///< The row of each node has a 1 for its column.
  std::vector<double> sizes_;  ///< How many nodes each of this rank's columns has.
};

}  // namespace divfree
