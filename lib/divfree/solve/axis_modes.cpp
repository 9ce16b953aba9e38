#include "divfree/solve/axis_modes.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

#include "divfree/solve/dense_modes.hpp"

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

}  // namespace

AxisModes::AxisModes(const AxisOperator& axis, const AxisBasis& basis)
    : stiffness_(axis.rows()), mass_(axis.rows()) {
  if (basis.is_fourier) {
    use_fourier_modes(axis);
  } else if (basis.mirror) {
    use_cosines(axis, *basis.mirror);
  } else {
    use_eigenvectors(axis);
  }
}

void AxisModes::use_fourier_modes(const AxisOperator& axis) {
  const Index n = axis.rows();
  basis_ = Sinusoids::hartley(n);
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

void AxisModes::use_cosines(const AxisOperator& axis, MirrorAt mirror) {
  if (mirror == MirrorAt::end_points) {
    basis_ = NodeCosines(axis.rows());
  } else {
    basis_ = Sinusoids::cosines_on_centres(axis.rows());
  }
  CosineModes modes = cosine_modes(axis, mirror);
  stiffness_ = std::move(modes.stiffness);
  mass_ = std::move(modes.mass);
}

void AxisModes::use_eigenvectors(const AxisOperator& axis) {
  DenseModes modes = dense_modes(axis);
  basis_ = std::move(modes.basis);
  stiffness_ = std::move(modes.stiffness);
  mass_ = std::move(modes.mass);
}

void AxisModes::analyse(const ConstLines& from, const Lines& to) const {
  std::visit([&](const auto& basis) { basis.analyse(from, to); }, *basis_);
}

void AxisModes::synthesise(const Lines& lines) const {
  std::visit([&](const auto& basis) { basis.synthesise(lines); }, *basis_);
}

}  // namespace divfree
