#include "divfree/operators/sparse/matrix_free_laplacian.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <utility>

#include "divfree/base/petsc.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Vector = std::vector<double>;
using Local = NodeTerms::Local;

/// The nodes that this rank's rows of D reach. They are numbered in the order of the rows, which
/// keeps neighbours near in memory.
struct ReachedNodes {
  explicit ReachedNodes(const Discretisation& parts) {
    const SparseRows& matrix = parts.divergence;
    std::unordered_map<Index, Local> numbers(2 * matrix.size());
    std::vector<Index> last_rows;
    of_entry.reserve(matrix.columns.size());
    for (Index row = 0; row < matrix.size(); ++row) {
      for (Index k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k) {
        const Index position = parts.layout.locate(matrix.columns[k]).second;
        const auto [found, is_new] = numbers.try_emplace(position, positions.size());
        if (is_new) {
          positions.push_back(position);
          row_counts.push_back(0);
          last_rows.push_back(-1);
        }
        const Local node = of_entry.emplace_back(found->second);
        if (std::exchange(last_rows[node], row) != row) ++row_counts[node];
      }
    }
  }

  std::vector<Index> positions;  ///< Where each node is in a component of the field.
  std::vector<Local> row_counts;
  std::vector<Local> of_entry;  ///< The node of each entry of D.
};

/// A matrix with a row for each of the nodes, which sums that node's first few components.
SparseMatrix selection(const FlatLayout& layout, const std::vector<Index>& nodes, int components) {
  SparseRows rows;
  for (const Index node : nodes) {
    for (int c = 0; c < components; ++c) rows.add(layout.number(c, node), 1);
    rows.end_row();
  }
  return {layout.comm(), rows, layout.own().size()};
}

enum class Kind : std::uint8_t { inner, rim, held };

/// Of the nodes that this rank's rows reach, the rim is those that another rank or a held normal
/// reaches too. A node that is held altogether adds nothing to L.
std::vector<Kind> kinds_of(const Discretisation& parts, const std::vector<Index>& nodes,
                           const Vector& free_inverse_weights) {
  const FlatLayout& layout = parts.layout;
  const SparseMatrix reach = selection(layout, nodes, 3);
  Vector users = reach.transposed_times(Vector(nodes.size(), 1));
  for (SparseRows held : {parts.wall_normals.rows, parts.fixed_normals.rows}) {
    std::ranges::fill(held.values, 1);
    const SparseMatrix normals(layout.comm(), held, layout.own().size());
    std::ranges::transform(users, normals.transposed_times(Vector(held.size(), 1)), users.begin(),
                           std::plus());
  }
  std::vector<Kind> kinds(nodes.size());
  // Each of the three components of an inner node is used once, by this rank.
  std::ranges::transform(reach * users, reach * free_inverse_weights, kinds.begin(),
                         [](double uses, double weight) {
                           return weight == 0 ? Kind::held : uses == 3 ? Kind::inner : Kind::rim;
                         });
  return kinds;
}

}  // namespace

MatrixFreeLaplacian::MatrixFreeLaplacian(const Discretisation& parts,
                                         const WeightsAndFixedValues& weights_and_fixed)
    : comm_(parts.layout.comm()), rows_(parts.divergence.size()) {
  const FlatLayout& layout = parts.layout;
  const ReachedNodes nodes(parts);
  const std::vector<Kind> kinds =
      kinds_of(parts, nodes.positions, weights_and_fixed.free_inverse_weights());
  std::vector<Local> numbers(kinds.size());  // Each node's number among those of its kind.
  std::vector<Index> positions;
  const auto make_terms = [&](Kind kind) {
    std::vector<Local> row_counts;
    for (std::size_t node = 0; node < kinds.size(); ++node) {
      if (kinds[node] != kind) continue;
      numbers[node] = static_cast<Local>(row_counts.size());
      row_counts.push_back(nodes.row_counts[node]);
      positions.push_back(nodes.positions[node]);
    }
    return NodeTerms(row_counts);
  };
  inner_ = make_terms(Kind::inner);
  rim_ = make_terms(Kind::rim);
  from_values_ = selection(layout, positions, 1);

  const SparseRows& matrix = parts.divergence;
  SparseRows rim_rows;
  for (Local row = 0; row < rows_; ++row) {
    for (Index k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k) {
      const Local node = nodes.of_entry[k];
      if (kinds[node] == Kind::held) continue;
      if (kinds[node] == Kind::rim) rim_rows.add(matrix.columns[k], matrix.values[k]);
      NodeTerms& terms = kinds[node] == Kind::rim ? rim_ : inner_;
      terms.set(numbers[node], row, layout.locate(matrix.columns[k]).first, matrix.values[k]);
    }
    rim_rows.end_row();
  }
  rim_divergence_.emplace(comm_, rim_rows, layout.own().size());
  set_weights(weights_and_fixed);
}

void MatrixFreeLaplacian::set_weights(const WeightsAndFixedValues& weights_and_fixed) {
  const Vector weights = *from_values_ * weights_and_fixed.free_inverse_weights();
  inner_.set_weights(std::span(weights).first(inner_.nodes()));
  rim_.set_weights(std::span(weights).last(rim_.nodes()));
  rim_laplacian_ = weights_and_fixed.assemble_laplacian(*rim_divergence_);
}

void MatrixFreeLaplacian::multiply(std::span<const double> x, std::span<double> y) const {
  rim_laplacian_->multiply(x, y);
  inner_.add_product(x, y);
}

Vector MatrixFreeLaplacian::diagonal() const {
  Vector sums = rim_laplacian_->diagonal();
  for (Local node = 0; node < inner_.nodes(); ++node) {
    inner_.for_each_row(node, [&](Local row, const Point& entry) {
      sums[row] += inner_.weight(node) * inner(entry, entry);
    });
  }
  return sums;
}

MatrixFreeLaplacian::CoarseLevel MatrixFreeLaplacian::coarse_level(
    std::span<const double> diagonal) const {
  const std::array terms{TermsByRow(inner_, rows_), TermsByRow(rim_, rows_)};
  RowAggregates aggregates(terms, diagonal);
  const SparseMatrix matrix = aggregates.coarse_matrix(comm_, terms[0]);
  petsc::check(MatAXPY(matrix.petsc(), 1, aggregates.coarse_matrix(comm_, *rim_laplacian_).petsc(),
                       DIFFERENT_NONZERO_PATTERN));
  return {std::move(aggregates), matrix};
}

}  // namespace divfree
