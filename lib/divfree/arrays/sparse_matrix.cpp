#include "divfree/arrays/sparse_matrix.hpp"

#include <algorithm>
#include <functional>

#include "divfree/base/petsc.hpp"

namespace divfree {
namespace {

using petsc::check;

petsc::Vector view(Mat matrix, bool of_rows, std::span<const double> values) {
  PetscInt rows = 0;
  PetscInt columns = 0;
  check(MatGetSize(matrix, &rows, &columns));
  petsc::Vector vector;
  check(VecCreateMPIWithArray(PetscObjectComm(reinterpret_cast<PetscObject>(matrix)), 1,
                              static_cast<PetscInt>(values.size()), of_rows ? rows : columns,
                              values.data(), vector.receive()));
  return vector;
}

Mat assemble(const Comm& comm, const SparseRows& rows, Index local_columns) {
  if (comm.any(rows.starts.back() > std::numeric_limits<PetscInt>::max()) ||
      comm.sum(static_cast<double>(local_columns)) > std::numeric_limits<PetscInt>::max()) {
    refuse(
        "a matrix is larger than this PETSc can count. Use more ranks, or rebuild divfree against "
        "a PETSc configured with --with-64-bit-indices");
  }
  const petsc::QuietErrors quiet;
  const std::vector<PetscInt> starts(rows.starts.begin(), rows.starts.end());
  const std::vector<PetscInt> columns(rows.columns.begin(), rows.columns.end());
  petsc::Matrix matrix;
  check(MatCreate(comm.raw(), matrix.receive()));
  check(MatSetSizes(matrix, static_cast<PetscInt>(rows.size()),
                    static_cast<PetscInt>(local_columns), PETSC_DETERMINE, PETSC_DETERMINE));
  check(MatSetType(matrix, MATAIJ));
  // The matrix is either sequential or parallel, and PETSc ignores the call for the other type.
  check(MatSeqAIJSetPreallocationCSR(matrix, starts.data(), columns.data(), rows.values.data()));
  check(MatMPIAIJSetPreallocationCSR(matrix, starts.data(), columns.data(), rows.values.data()));
  return matrix.take();
}

/// Sorts the entries of the row that has not been ended, sums those in one column, and drops zeros.
void tidy_last_row(SparseRows& rows) {
  thread_local std::vector<std::pair<Index, double>> storage;
  std::vector<std::pair<Index, double>>& row = storage;  // Each use of a thread's own costs a call.
  row.clear();
  for (Index k = rows.starts.back(); k < std::ssize(rows.columns); ++k)
    row.emplace_back(rows.columns[k], rows.values[k]);
  std::ranges::sort(row);
  rows.clear_row();
  for (std::size_t k = 0; k < row.size(); ++k) {
    if (k + 1 < row.size() && row[k + 1].first == row[k].first) {
      row[k + 1].second += row[k].second;
    } else if (row[k].second != 0) {
      rows.add(row[k].first, row[k].second);
    }
  }
}

}  // namespace

void SparseRows::end_row() {
  const auto first = columns.begin() + starts.back();
  const bool is_tidy =
      std::adjacent_find(first, columns.end(), std::greater_equal()) == columns.end() &&
      std::find(values.begin() + starts.back(), values.end(), 0.0) == values.end();
  if (!is_tidy) tidy_last_row(*this);
  starts.push_back(std::ssize(columns));
}

void SparseRows::clear_row() {
  columns.resize(starts.back());
  values.resize(starts.back());
}

SparseMatrix::SparseMatrix(Mat owned) : matrix_(owned, [](Mat matrix) { MatDestroy(&matrix); }) {}

SparseMatrix::SparseMatrix(const Comm& comm, const SparseRows& rows, Index local_columns)
    : SparseMatrix(assemble(comm, rows, local_columns)) {}

Index SparseMatrix::local_rows() const {
  PetscInt rows = 0;
  check(MatGetLocalSize(petsc(), &rows, nullptr));
  return rows;
}

void SparseMatrix::multiply(std::span<const double> x, std::span<double> y) const {
  const petsc::Vector from = view(petsc(), false, x);
  check(MatMult(petsc(), from, view(petsc(), true, y)));
}

std::vector<double> SparseMatrix::operator*(std::span<const double> x) const {
  std::vector<double> y(local_rows());
  multiply(x, y);
  return y;
}

std::vector<double> SparseMatrix::transposed_times(std::span<const double> y) const {
  PetscInt columns = 0;
  check(MatGetLocalSize(petsc(), nullptr, &columns));
  std::vector<double> x(columns);
  const petsc::Vector from = view(petsc(), true, y);
  check(MatMultTranspose(petsc(), from, view(petsc(), false, x)));
  return x;
}

SparseMatrix SparseMatrix::weighted_product(std::span<const double> d,
                                            const SparseMatrix& b) const {
  petsc::Matrix right;
  check(MatTranspose(b.petsc(), MAT_INITIAL_MATRIX, right.receive()));
  check(MatDiagonalScale(right, view(right, true, d), nullptr));
  petsc::Matrix product;
  check(MatProductCreate(petsc(), right, nullptr, product.receive()));
  check(MatProductSetType(product, MATPRODUCT_AB));
  // Entries that the pattern lacks would be slow to add later.
  check(MatSetOption(product, MAT_FORCE_DIAGONAL_ENTRIES, &b == this ? PETSC_TRUE : PETSC_FALSE));
  check(MatProductSetFromOptions(product));
  check(MatProductSymbolic(product));
  check(MatProductNumeric(product));
  check(MatProductClear(product));
  return SparseMatrix(product.take());
}

SparseMatrix SparseMatrix::operator-(const SparseMatrix& other) const {
  petsc::Matrix difference;
  check(MatDuplicate(petsc(), MAT_COPY_VALUES, difference.receive()));
  check(MatAXPY(difference, -1, other.petsc(), DIFFERENT_NONZERO_PATTERN));
  return SparseMatrix(difference.take());
}

std::vector<double> SparseMatrix::diagonal() const {
  std::vector<double> values(local_rows());
  check(MatGetDiagonal(petsc(), view(petsc(), true, values)));
  return values;
}

void SparseMatrix::add_to_diagonal(std::span<const double> d) {
  check(MatDiagonalSet(petsc(), view(petsc(), true, d), ADD_VALUES));
}

void SparseMatrix::scale_symmetrically(std::span<const double> d) {
  const petsc::Vector factors = view(petsc(), true, d);
  check(MatDiagonalScale(petsc(), factors, factors));
}

}  // namespace divfree
