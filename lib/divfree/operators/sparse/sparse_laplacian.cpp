#include "divfree/operators/sparse/sparse_laplacian.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace divfree {

using Part = WeightsAndFixedValues::Part;
using Vector = SparseLaplacian::Vector;

SparseLaplacian::SparseLaplacian(Discretisation& from, const SparseNorm& norm,
                                 const WeightsAndFixedValues& weights_and_fixed,
                                 const SparseDivergence& divergence)
    : norm_(norm),
      weights_and_fixed_(weights_and_fixed),
      divergence_(divergence),
      mesh_dimension_(from.is_mesh ? from.layout.components() : 0),
      live_rows_(divergence.rows().size(), 1) {
  if (from.suits_matrix_free) matrix_free_.emplace(from, weights_and_fixed);
  SparseRows entries = std::exchange(from.divergence, {});
  if (divergence.matrix() && from.null_vectors != Discretisation::NullVectors::known)
    find_dead_rows(std::move(entries), from.layout);
}

void SparseLaplacian::follow_medium() {
  spare_matrix_.reset();
  if (matrix_free_) matrix_free_->set_weights(weights_and_fixed_);
}

/// In a dead row, holding values has cancelled everything but rounding errors, which a
/// preconditioner would blow up. Such a row is found by comparing its diagonal entry with the one
/// that it would have if nothing were held.
void SparseLaplacian::find_dead_rows(SparseRows entries, const FlatLayout& layout) {
  // An entry of D may itself be mere rounding, so none counts as less than this share of its row's
  // cross-section.
  constexpr double least_entry = 0.01;
  // A diagonal entry below this share of its terms is what rounding leaves when they cancel.
  constexpr double cancelled = 1e-14;

  for (Index r = 0; r < entries.size(); ++r) {
    const Point& sections = divergence_.rows()[r].sections;
    for (Index k = entries.starts[r]; k < entries.starts[r + 1]; ++k) {
      const double section = sections.at(layout.locate(entries.columns[k]).first);
      entries.values[k] = std::pow(std::max(std::abs(entries.values[k]), least_entry * section), 2);
    }
  }
  const SparseMatrix squares(layout.comm(), entries, norm_.size());
  const Vector unheld_diagonal = squares * norm_.inverse_weights();
  column_norms_ = squares.transposed_times(live_rows_);
  for (double& norm : column_norms_) norm = std::sqrt(norm);

  if (!matrix_free_) spare_matrix_ = weights_and_fixed_.assemble_laplacian(*divergence_.matrix());
  const Vector diagonal = matrix_free_ ? matrix_free_->diagonal() : spare_matrix_->diagonal();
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
          .has_inexact_matrix = divergence_.poles() != nullptr};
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
  SparseMatrix matrix = spare_matrix_
                            ? *std::exchange(spare_matrix_, std::nullopt)
                            : weights_and_fixed_.assemble_laplacian(*divergence_.matrix());
  matrix.scale_symmetrically(live_rows_);
  // Empty rows get a 1 on the diagonal now, since adding entries later one by one is slow.
  const Vector diagonal = matrix.diagonal();
  Vector additions(diagonal.size());
  // Without the join of a partial cap, the matrix would have a null vector that L lacks.
  if (const Poles* poles = divergence_.poles()) {
    for (const Index r : poles->wedges_of_partial_caps()) additions[r] = diagonal[r];
  }
  SparseRows negated;
  const Range own = divergence_.own_rows();
  for (Index r = 0; r < own.size(); ++r) {
    if (diagonal[r] == 0) additions[r] = 1;
    if (additions[r] > 0) negated.add(own.begin + r, -additions[r]);
    negated.end_row();
  }
  const Comm& comm = divergence_.comm();
  return comm.any(!negated.values.empty()) ? matrix - SparseMatrix(comm, negated, own.size())
                                           : matrix;
}

std::optional<Vector> SparseLaplacian::matrix_free_diagonal() const {
  if (!matrix_free_) return {};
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
