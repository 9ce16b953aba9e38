#include "divfree/check/figures/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "divfree/base/vectorised.hpp"

namespace divfree {
namespace {

Index distinct_points(const Axis& axis) { return axis.size() - (axis.repeated_end ? 1 : 0); }
double period(const Axis& axis) { return static_cast<double>(distinct_points(axis)) * axis.gap(0); }

/// The margin sends a mode that is midway between two shells to the outer one, however it rounds.
int shell_of(double squared_wavenumber) {
  return static_cast<int>(std::sqrt(squared_wavenumber) + (0.5 + 1e-9));
}

/// Takes `size` + 1 values, whose last repeats the first, to `size` with the same sum of squares.
Stencil fold(Index size) {
  const double half = 1 / std::numbers::sqrt2;
  std::vector<Stencil::Entry> entries{{0, 0, half}, {0, size, half}};
  for (Index i = 1; i < size; ++i) entries.push_back({i, i, 1});
  return {size, size + 1, std::move(entries)};
}

}  // namespace

std::optional<SpectrumMeter> SpectrumMeter::make(const Geometry& geometry) {
  const Grid& grid = geometry.resolved().grid;
  // The modes of a longitude have another wavelength in each row.
  if (grid.metric.is_sphere() || std::ranges::none_of(grid.axes, has_fourier_modes))
    return std::nullopt;
  return SpectrumMeter(geometry.comm(), grid);
}

SpectrumMeter::SpectrumMeter(const Comm& comm, const Grid& grid) {
  double longest = 0;
  for (const Axis& axis : grid.axes)
    longest = std::max(longest, has_fourier_modes(axis) ? period(axis) : 0);
  shell_width_ = 2 * std::numbers::pi / longest;

  double outermost = 0;
  for (int a = 0; a < grid.dimension(); ++a) {
    const Axis& axis = grid.axes[a];
    if (!has_fourier_modes(axis)) continue;
    const Index n = distinct_points(axis);
    transforms_.at(a) = Sinusoids::hartley(n);
    modes_ *= static_cast<double>(n);
    for (Index k = 0; k < n; ++k) {
      const double wavenumber = static_cast<double>(std::min(k, n - k)) * longest / period(axis);
      squared_wavenumbers_.at(a).push_back(wavenumber * wavenumber);
    }
    outermost += std::ranges::max(squared_wavenumbers_.at(a));
  }
  shells_ = shell_of(outermost) + 1;

  for (const Shape& shape : grid.component_shapes()) {
    std::vector<Stencil> factors;
    bool repeats = false;
    for (int a = 0; a < grid.dimension(); ++a) {
      const bool is_folded = transforms_.at(a) && shape.at(a) > distinct_points(grid.axes[a]);
      factors.push_back(is_folded ? fold(shape.at(a) - 1) : Stencil::identity(shape.at(a)));
      repeats = repeats || is_folded;
    }
    folds_.emplace_back();
    if (repeats) folds_.back().emplace(comm, std::move(factors));
  }
}

void SpectrumMeter::add_to_shells(const Slab& modes, std::vector<double>& energies) const {
  const auto squared = [&](int a, Index k) {
    return squared_wavenumbers_.at(a).empty() ? 0 : squared_wavenumbers_.at(a)[k];
  };
  std::vector<double> within_plane;
  within_plane.reserve(modes.plane_size());
  for (Index j = 0; j < modes.shape()[1]; ++j) {
    for (Index k = 0; k < modes.shape()[2]; ++k)
      within_plane.push_back(squared(1, j) + squared(2, k));
  }
  std::vector<int> shells(within_plane.size());
  for (Index i = modes.planes().begin; i < modes.planes().end; ++i) {
    vectorised([&, across = squared(0, i)](auto /*width*/) {
      for (std::size_t p = 0; p < shells.size(); ++p)
        shells[p] = shell_of(across + within_plane[p]);
    });
    const double* mode = modes.plane(i);
    for (std::size_t p = 0; p < shells.size(); ++p) energies[shells[p]] += mode[p] * mode[p];
  }
}

/// Along each axis, the Hartley modes k and −k together have the energy of the Fourier modes k and
/// −k. Those lie in one shell, so the real transform gives the same spectrum.
Spectrum SpectrumMeter::measure(Field& w) {
  Spectrum spectrum{shell_width_, std::vector<double>(shells_)};
  for (std::size_t c = 0; c < w.size(); ++c) {
    std::optional<Slab> folded;
    if (const std::optional<TensorProduct>& to_distinct = folds_[c])
      to_distinct->apply(w[c], folded.emplace(w[c].comm(), to_distinct->result_shape()));
    Slab& modes = folded ? *folded : w[c];
    for (int a = 0; a < 3; ++a) {
      const std::optional<Sinusoids>& transform = transforms_.at(a);
      if (!transform) continue;
      sweep_.run(a, modes, modes, false,
                 [&](const ConstLines& /*from*/, const Lines& lines, bool /*add*/) {
                   transform->analyse(lines);
                 });
    }
    add_to_shells(modes, spectrum.energies);
  }
  w[0].comm().sum_each(spectrum.energies);
  for (double& energy : spectrum.energies) energy /= 2 * modes_;
  return spectrum;
}

}  // namespace divfree
