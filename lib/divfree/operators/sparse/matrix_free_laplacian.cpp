#include "divfree/operators/sparse/matrix_free_laplacian.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "divfree/base/vectorised.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Vector = std::vector<double>;

/// Calls visit(row, entry's number, component, node) for each entry of D.
template <class Visit>
void for_each_entry(const Discretisation& parts, const Visit& visit) {
  const SparseRows& matrix = parts.divergence;
  for (Index row = 0; row < matrix.size(); ++row) {
    for (Index k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k) {
      const auto [component, node] = parts.layout.locate(matrix.columns[k]);
      visit(row, k, component, node);
    }
  }
}

/// A matrix with a row for each of the nodes, which sums that node's first few components.
SparseMatrix selection(const FlatLayout& layout, const std::vector<Index>& nodes, int components) {
  SparseRows rows;
  for (const Index node : nodes) {
    for (int c = 0; c < components; ++c) rows.add(layout.number(c, node), 1);
    rows.end_row();
  }
  return {layout.comm(), rows, layout.own().size()};
}

/// Given the nodes that this rank's rows reach, drops those that another rank or a held normal
/// reaches too.
std::vector<Index> without_rim(const Discretisation& parts, const std::vector<Index>& nodes) {
  const FlatLayout& layout = parts.layout;
  const SparseMatrix reach = selection(layout, nodes, 3);
  Vector users = reach.transposed_times(Vector(nodes.size(), 1));
  for (SparseRows held : {parts.wall_normals.rows, parts.fixed_normals.rows}) {
    std::ranges::fill(held.values, 1);
    const SparseMatrix normals(layout.comm(), held, layout.own().size());
    std::ranges::transform(users, normals.transposed_times(Vector(held.size(), 1)), users.begin(),
                           std::plus());
  }
  const Vector uses = reach * users;
  std::vector<Index> inner_nodes;
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    // Each of the three components is then used once, by this rank.
    if (uses[k] == 3) inner_nodes.push_back(nodes[k]);
  }
  return inner_nodes;
}

}  // namespace

MatrixFreeLaplacian::MatrixFreeLaplacian(const Discretisation& parts) {
  const FlatLayout& layout = parts.layout;
  // D is stored by rows, and is turned here into columns. One pass counts each node's rows, and a
  // second fills them in.
  constexpr Index on_rim = -2;
  struct Node {
    Index last_row = -1;
    Index rows = 0;
    Index last_entry = on_rim;
  };
  std::vector<Node> nodes(count(layout.shapes()[0]));
  // The nodes are listed in the order of the rows, which keeps neighbours near in memory.
  std::vector<Index> reached;
  for_each_entry(parts, [&](Index row, Index /*entry*/, int /*component*/, Index node) {
    if (std::exchange(nodes[node].last_row, row) != row && nodes[node].rows++ == 0)
      reached.push_back(node);
  });
  const std::vector<Index> inner_nodes = without_rim(parts, reached);
  for (const Index node : inner_nodes) {
    nodes[node].last_row = -1;
    nodes[node].last_entry = starts_.back() - 1;
    starts_.push_back(starts_.back() + nodes[node].rows);
  }
  rows_.resize(starts_.back());
  entries_.resize(starts_.back());
  SparseRows rim;
  for_each_entry(parts, [&](Index row, Index k, int component, Index number) {
    Node& node = nodes[number];
    if (node.last_entry == on_rim) {
      while (rim.size() < row) rim.end_row();
      rim.add(parts.divergence.columns[k], parts.divergence.values[k]);
      return;
    }
    if (std::exchange(node.last_row, row) != row)
      rows_[++node.last_entry] = static_cast<std::uint32_t>(row);
    entries_[node.last_entry].at(component) = parts.divergence.values[k];
  });
  while (rim.size() < parts.divergence.size()) rim.end_row();
  from_values_ = selection(layout, inner_nodes, 1);
  rim_divergence_.emplace(layout.comm(), rim, layout.own().size());
}

void MatrixFreeLaplacian::set_weights(const WeightsAndFixedValues& weights_and_fixed) {
  inverse_weights_ = *from_values_ * weights_and_fixed.free_inverse_weights();
  rim_laplacian_ = weights_and_fixed.assemble_laplacian(*rim_divergence_);
}

void MatrixFreeLaplacian::multiply(std::span<const double> x, std::span<double> y) const {
  constexpr Index ahead = 160;  // This many entries fill about one page of memory.
  const Index total = starts_.back();
  rim_laplacian_->multiply(x, y);
  vectorised([=, starts = starts_.data(), rows = rows_.data(), entries = entries_.data(),
              inverse_weights = std::span(inverse_weights_)](auto /*width*/) {
    for (std::size_t node = 0; node < inverse_weights.size(); ++node) {
      if (inverse_weights[node] == 0) continue;
      // The speed of memory limits this loop, and the processor does not prefetch across pages.
      for (Index k = starts[node] + ahead; k < std::min(starts[node + 1] + ahead, total); k += 2)
        __builtin_prefetch(&entries[k]);
      Point gradient{};
      for (Index k = starts[node]; k < starts[node + 1]; ++k)
        gradient = gradient + x[rows[k]] * entries[k];
      const Point change = inverse_weights[node] * gradient;
      for (Index k = starts[node]; k < starts[node + 1]; ++k)
        y[rows[k]] += inner(entries[k], change);
    }
  });
}

Vector MatrixFreeLaplacian::diagonal() const {
  Vector sums = rim_laplacian_->diagonal();
  for (std::size_t node = 0; node < inverse_weights_.size(); ++node) {
    for (Index k = starts_[node]; k < starts_[node + 1]; ++k)
      sums[rows_[k]] += inverse_weights_[node] * inner(entries_[k], entries_[k]);
  }
  return sums;
}

}  // namespace divfree
