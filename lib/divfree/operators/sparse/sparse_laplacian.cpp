#include "divfree/operators/sparse/sparse_laplacian.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace divfree {

using Part = WeightsAndFixedValues::Part;
using Vector = SparseLaplacian::Vector;

namespace {

struct SquareSums {
  Vector rows;  ///< In these, each square is multiplied by the weight of its column.
  Vector columns;
};

/// Sums the squares of entry(r, k) over the places k in each row r of a matrix, and in each column.
/// Collective.
template <class Entry>
SquareSums sum_squares(const SparseRows& pattern, const FlatLayout& layout, const Vector& weights,
                       const Entry& entry) {
  const Range own = layout.own();
  SquareSums sums{Vector(pattern.size()), Vector(own.size())};
  // Only the entries in other ranks' columns go through a matrix. It has a row for each `rim_rows`.
  SparseRows rim;
  std::vector<Index> rim_rows;
  for (Index r = 0; r < pattern.size(); ++r) {
    for (Index k = pattern.starts[r]; k < pattern.starts[r + 1]; ++k) {
      const Index column = pattern.columns[k];
      const double square = std::pow(entry(r, k), 2);
      if (own.contains(column)) {
        sums.rows[r] += square * weights[column - own.begin];
        sums.columns[column - own.begin] += square;
      } else {
        rim.add(column, square);
      }
    }
    if (std::ssize(rim.columns) == rim.starts.back()) continue;
    rim.end_row();
    rim_rows.push_back(r);
  }
  const SparseMatrix rim_squares(layout.comm(), rim, own.size());
  const Vector rim_sums = rim_squares * weights;
  for (std::size_t k = 0; k < rim_rows.size(); ++k) sums.rows[rim_rows[k]] += rim_sums[k];
  std::ranges::transform(sums.columns, rim_squares.transposed_times(Vector(rim.size(), 1)),
                         sums.columns.begin(), std::plus());
  return sums;
}

}  // namespace

SparseLaplacian::SparseLaplacian(Discretisation& from, const SparseNorm& norm,
                                 const WeightsAndFixedValues& weights_and_fixed,
                                 const SparseDivergence& divergence)
    : norm_(norm),
      weights_and_fixed_(weights_and_fixed),
      divergence_(divergence),
      mesh_dimension_(from.is_mesh ? from.layout.components() : 0),
      smooth_amplitudes_(std::move(from.smooth_amplitudes)),
      live_rows_(divergence.rows().size(), 1) {
  if (from.suits_matrix_free) matrix_free_.emplace(from, weights_and_fixed);
  const SparseRows entries = std::exchange(from.divergence, {});
  if (divergence.matrix() && from.null_vectors != Discretisation::NullVectors::known)
    find_dead_rows(entries, from.layout);
}

void SparseLaplacian::follow_medium() {
  if (matrix_free_) matrix_free_->set_weights(weights_and_fixed_);
}

Vector SparseLaplacian::diagonal_of(const SparseRows& entries, const FlatLayout& layout) const {
  Vector diagonal = sum_squares(entries, layout, weights_and_fixed_.free_inverse_weights(),
                                [&](Index /*r*/, Index k) { return entries.values[k]; })
                        .rows;
  for (const SymmetricRows& term : weights_and_fixed_.held_terms(*divergence_.matrix(), live_rows_))
    std::ranges::transform(diagonal, term.diagonal, diagonal.begin(), std::plus());
  return diagonal;
}

/// In a dead row, holding values has cancelled everything but rounding errors, which a
/// preconditioner would blow up. Such a row is found by comparing its diagonal entry with the one
/// that it would have if nothing were held.
void SparseLaplacian::find_dead_rows(const SparseRows& entries, const FlatLayout& layout) {
  // An entry of D may itself be mere rounding, so none counts as less than this share of its row's
  // cross-section.
  constexpr double least_entry = 0.01;
  // A diagonal entry below this share of its terms is what rounding leaves when they cancel.
  constexpr double cancelled = 1e-14;

  auto [unheld_diagonal, column_squares] =
      sum_squares(entries, layout, norm_.inverse_weights(), [&](Index r, Index k) {
        const int component = layout.locate(entries.columns[k]).first;
        return std::max(std::abs(entries.values[k]),
                        least_entry * divergence_.rows()[r].sections.at(component));
      });
  column_norms_ = std::move(column_squares);
  for (double& norm : column_norms_) norm = std::sqrt(norm);

  const Vector diagonal = matrix_free_ ? matrix_free_->diagonal() : diagonal_of(entries, layout);
  for (std::size_t r = 0; r < diagonal.size(); ++r)
    live_rows_[r] = diagonal[r] > cancelled * unheld_diagonal[r] ? 1 : 0;
  if (divergence_.box_axes().empty()) return;
  for (std::size_t r = 0; r < diagonal.size(); ++r)
    inverse_diagonal_.push_back(live_rows_[r] > 0 ? 1 / diagonal[r] : 0);
}

LaplacianStructure SparseLaplacian::structure() const {
  return {.box_axes = divergence_.box_axes(),
          .contrast = norm_.contrast(),
          .mesh_dimension = mesh_dimension_,
          .has_inexact_matrix = divergence_.poles() != nullptr,
          .smooth_amplitudes = smooth_amplitudes_ ? &*smooth_amplitudes_ : nullptr};
}

void SparseLaplacian::apply(const Slab& x, Slab& product) const {
  if (matrix_free_) {
    const Vector copy(x.values().begin(), x.values().end());  // The product may overwrite x.
    matrix_free_->multiply(copy, product.values());
  } else {
    std::ranges::copy(divergence_.multiply(divergence_.gradient(x.values(), Part::free)),
                      product.values().begin());
  }
}

SparseMatrix SparseLaplacian::assemble() const {
  require_sparse_matrix(divergence_.box_axes());
  SparseMatrix matrix = weights_and_fixed_.assemble_laplacian(*divergence_.matrix());
  matrix.scale_symmetrically(live_rows_);
  const Vector diagonal = matrix.diagonal();
  Vector additions(diagonal.size());
  // Without the join of a partial cap, the matrix would have a null vector that L lacks.
  if (const Poles* poles = divergence_.poles()) {
    for (const Index r : poles->wedges_of_partial_caps()) additions[r] = diagonal[r];
  }
  for (std::size_t r = 0; r < diagonal.size(); ++r) {
    if (diagonal[r] == 0) additions[r] = 1;
  }
  matrix.add_to_diagonal(additions);
  return matrix;
}

SymmetricRows SparseLaplacian::symmetric_rows() const {
  const SparseMatrix& matrix = *divergence_.matrix();
  SymmetricRows rows =
      weighted_square(matrix, weights_and_fixed_.free_inverse_weights(), live_rows_);
  for (const SymmetricRows& term : weights_and_fixed_.held_terms(matrix, live_rows_))
    rows = rows + term;
  return rows;
}

Vector SparseLaplacian::matrix_free_diagonal() const {
  Vector diagonal = matrix_free_->diagonal();
  std::ranges::transform(diagonal, live_rows_, diagonal.begin(), std::multiplies());
  return diagonal;
}

double SparseLaplacian::distance_from_null(const Vector& z) const {
  const Vector change = divergence_.gradient(z, Part::free);
  const Vector rough = weights_and_fixed_.apply_inverse_weights(column_norms_, Part::all);
  double largest = 0;
  for (std::size_t i = 0; i < change.size(); ++i) {
    if (rough[i] > 0) largest = std::max(largest, std::abs(change[i]) / rough[i]);
  }
  const Comm& comm = divergence_.comm();
  return comm.max(largest) / comm.max(largest_magnitude(z));
}

}  // namespace divfree
