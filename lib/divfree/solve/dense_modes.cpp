#include "divfree/solve/dense_modes.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <utility>

#include <lapacke.h>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// The matrix by columns, as LAPACK takes it.
std::vector<double> dense(const Stencil& matrix) {
  std::vector<double> values(matrix.rows() * matrix.columns());
  for (const auto& [i, j, value] : matrix.entries()) values[j * matrix.rows() + i] = value;
  return values;
}

double quadratic_form(const Stencil& matrix, std::span<const double> vector) {
  const std::vector<double> image = matrix * vector;
  return std::inner_product(image.begin(), image.end(), vector.begin(), 0.0);
}

/// Whether reversing the axis leaves the matrix as it is, but for the rounding of coordinates. The
/// solve then errs by about that much, which is far below the usual tolerance.
bool is_reversible(const Stencil& matrix) {
  constexpr double rounding = 1e-12;
  const Index last = matrix.rows() - 1;
  std::vector<double> row_sizes(matrix.rows());
  std::vector<Stencil::Entry> reversed;
  for (const auto& [i, j, value] : matrix.entries()) {
    row_sizes[i] += std::abs(value);
    reversed.push_back({last - i, last - j, -value});
  }
  const Stencil difference = matrix + Stencil(last + 1, last + 1, std::move(reversed));
  return std::ranges::all_of(difference.entries(), [&](const Stencil::Entry& entry) {
    return std::abs(entry.value) <= rounding * row_sizes[entry.row];
  });
}

/// Takes the first half of a line of n points to the whole line, which is even or odd.
Stencil unfolding(Index n, bool is_even) {
  std::vector<Stencil::Entry> entries;
  for (Index j = 0; j < n / 2; ++j)
    entries.insert(entries.end(), {{j, j, 1}, {n - 1 - j, j, is_even ? 1.0 : -1.0}});
  const bool has_middle = is_even && n % 2 == 1;
  if (has_middle) entries.push_back({n / 2, n / 2, 1});
  return {n, n / 2 + (has_middle ? 1 : 0), std::move(entries)};
}

/// Collects the modes of an axis, one subspace after another.
struct Diagonaliser {
  /// Finds the modes that are combinations of the columns of `subspace`, and returns the
  /// coefficients of each.
  std::vector<double> add_modes(const Stencil& subspace) {
    const Stencil own_a = subspace.transposed() * a * subspace;
    const Stencil own_m = subspace.transposed() * m * subspace;
    const Index n = subspace.columns();
    std::vector<double> vectors = dense(own_a);
    std::vector<double> sum = dense(own_a + own_m.scaled(shift));
    std::vector<double> found(n);
    const auto size = static_cast<lapack_int>(n);
    if (LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, 'V', 'L', size, vectors.data(), size, sum.data(), size,
                       found.data()) != 0) {
      fail(
          "LAPACK could not diagonalise an axis of {} points. Check its coordinates, or solve "
          "iteratively with {}, or gamg",
          a.rows(), Option{Option::petsc, "-pc_type hypre"});
    }
    for (Index k = 0; k < n; ++k) {
      const std::span<const double> vector(&vectors[k * n], n);
      eigenvalues.push_back(found[k]);
      stiffness.push_back(quadratic_form(own_a, vector));
      mass.push_back(quadratic_form(own_m, vector));
    }
    return vectors;
  }

  Stencil a, m;
  /// A and M may both be singular, but A + sM is not, so this solves A v = μ (A + sM) v.
  double shift;
  std::vector<double> eigenvalues, stiffness, mass;
};

DenseBasis find_basis(Diagonaliser& modes) {
  const Index n = modes.a.rows();
  if (n == 1 || !is_reversible(modes.a) || !is_reversible(modes.m))
    return {n, modes.add_modes(Stencil::identity(n))};
  const std::vector<double> even = modes.add_modes(unfolding(n, true));
  return {n, even, modes.add_modes(unfolding(n, false))};
}

}  // namespace

DenseModes dense_modes(const AxisOperator& axis) {
  // With the shift midway through the spectrum on a logarithmic scale, the smallest and the largest
  // eigenvalues are resolved equally well.
  const double length = std::reduce(axis.row_steps.begin(), axis.row_steps.end());
  Diagonaliser modes{axis.stiffness(), axis.mass(),
                     1 / (length * std::ranges::min(axis.row_steps))};
  DenseBasis basis = find_basis(modes);
  // The null modes of A have the smallest eigenvalues, and that of M has the largest.
  std::vector<Index> order(axis.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index k) { return modes.eigenvalues[k]; });
  for (const Index k : std::span(order).first(axis.stiffness_null_space().size()))
    modes.stiffness[k] = 0;
  if (!axis.mass_checkerboard.empty()) modes.mass[order.back()] = 0;
  return {std::move(basis), std::move(modes.stiffness), std::move(modes.mass)};
}

}  // namespace divfree
