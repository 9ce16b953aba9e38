#include "divfree/solve/axis_modes.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include <cblas.h>
#include <lapacke.h>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

/// The eigenvalue of C Cᵀ for Fourier mode k, which is |Σⱼ cⱼ exp(2πi jk/n)|² over the first row of
/// the circulant matrix C. Squaring last keeps small eigenvalues accurate.
double squared_symbol(const Stencil& circulant, Index k) {
  const Index n = circulant.rows();
  std::complex<double> sum;
  for (const auto& [row, j, value] : circulant.row(0)) {
    const Index turns = (j * k + n / 2) % n - n / 2;
    sum += value * std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(turns) /
                                       static_cast<double>(n));
  }
  return std::norm(sum);
}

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

}  // namespace

AxisModes::AxisModes(const AxisOperator& axis, const AxisBasis& basis)
    : stiffness_(axis.rows()), mass_(axis.rows()) {
  if (basis.is_fourier) {
    use_fourier_modes(axis);
  } else if (basis.mirror) {
    CosineModes cosines = cosine_modes(axis, *basis.mirror);
    sinusoids_ = std::move(cosines.basis);
    stiffness_ = std::move(cosines.stiffness);
    mass_ = std::move(cosines.mass);
  } else {
    use_eigenvectors(axis);
  }
}

void AxisModes::use_fourier_modes(const AxisOperator& axis) {
  const Index n = axis.rows();
  sinusoids_ = Sinusoids::hartley(n);
  const double factor = static_cast<double>(n) / axis.row_steps[0];
  for (Index k = 0; k < n; ++k) {
    stiffness_[k] = factor * (axis.spectral ? std::pow(FourierDerivative::wavenumber(k, n), 2)
                                            : squared_symbol(axis.difference, k));
    mass_[k] = factor * squared_symbol(axis.area, k);
  }
  stiffness_[0] = 0;  // Mode 0 is the constant, and mode n / 2 the checkerboard.
  if (!axis.checkerboard.empty()) stiffness_[n / 2] = 0;
  if (!axis.mass_checkerboard.empty()) mass_[n / 2] = 0;
}

void AxisModes::use_eigenvectors(const AxisOperator& axis) {
  const Index n = axis.rows();
  const Stencil a = axis.stiffness();
  const Stencil m = axis.mass();
  // A and M may both be singular, but A + sM is not, so this solves A v = μ (A + sM) v. With s
  // midway through the spectrum on a logarithmic scale, the smallest and the largest eigenvalues
  // are resolved equally well.
  const double length = std::reduce(axis.row_steps.begin(), axis.row_steps.end());
  const double s = 1 / (length * std::ranges::min(axis.row_steps));
  vectors_ = dense(a);
  std::vector<double> sum = dense(a + m.scaled(s));
  const auto size = static_cast<lapack_int>(n);
  if (LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, 'V', 'L', size, vectors_.data(), size, sum.data(), size,
                     stiffness_.data()) != 0) {
    fail(
        "LAPACK could not diagonalise an axis of {} points. Check its coordinates, or solve "
        "iteratively with {}, or gamg",
        n, Option{Option::petsc, "-pc_type hypre"});
  }
  for (Index k = 0; k < n; ++k) {
    const std::span<const double> vector(&vectors_[k * n], n);
    stiffness_[k] = quadratic_form(a, vector);
    mass_[k] = quadratic_form(m, vector);
  }
  // Eigenvalues ascend, so the null modes of A come first and that of M last.
  std::fill_n(stiffness_.begin(), axis.stiffness_null_space().size(), 0.0);
  if (!axis.mass_checkerboard.empty()) mass_.back() = 0;
}

void AxisModes::analyse(const Lines& lines) const { multiply(lines, true); }
void AxisModes::synthesise(const Lines& lines) const { multiply(lines, false); }

void AxisModes::multiply(const Lines& lines, bool transposed) const {
  if (sinusoids_) return transposed ? sinusoids_->analyse(lines) : sinusoids_->synthesise(lines);
  const auto n = static_cast<blasint>(lines.length);
  const auto count = static_cast<blasint>(lines.count);
  product_.resize(lines.length * lines.count);
  if (lines.point_stride == 1 && lines.line_stride == lines.length) {  // Each line is a column.
    cblas_dgemm(CblasColMajor, transposed ? CblasTrans : CblasNoTrans, CblasNoTrans, n, count, n, 1,
                vectors_.data(), n, lines.data, n, 0, product_.data(), n);
    std::ranges::copy(product_, lines.data);
    return;
  }
  cblas_dgemm(CblasColMajor, CblasNoTrans, transposed ? CblasNoTrans : CblasTrans, count, n, n, 1,
              lines.data, static_cast<blasint>(lines.point_stride), vectors_.data(), n, 0,
              product_.data(), count);
  for (Index j = 0; j < n; ++j) std::copy_n(&product_[j * count], count, &lines(0, j));
}

}  // namespace divfree
