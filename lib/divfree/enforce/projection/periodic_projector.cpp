#include "divfree/enforce/projection/periodic_projector.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "divfree/arrays/fourier.hpp"

// The transform is Hartley's, which is real. In its modes, the derivative along axis c takes the
// wavenumber −k_c to k_c. So
//     div u (k) = −Σ_c k_c û_c(k with k_c reversed),
// and each mode of each component enters one such sum.

namespace divfree {

struct PeriodicProjector::State {
  /// The Hartley transform is its own inverse, but for a factor of the number of points.
  void transform(Slab& values) {
    for (int a = 0; a < std::ssize(modes); ++a) {
      sweep.run(a, values, values, false,
                [&](const ConstLines& /*from*/, const Lines& lines, bool /*add*/) {
                  modes[a].analyse(lines);
                });
    }
  }

  /// Projects the modes of one line along the last axis, and scales them for the way back.
  /// `lines` has the line of each component that enters the sums, and `across` has the wavenumbers
  /// along the other axes.
  template <std::size_t dimension>
  void project(std::array<double*, dimension> lines, std::array<double, dimension - 1> across) {
    const std::vector<double>& along = wavenumbers.back();
    const double unit = 1 / static_cast<double>(field[0].size());
    std::reverse(lines.back() + 1, lines.back() + along.size());
    vectorised([&along, lines, across, unit](auto /*width*/) {
#pragma omp simd
      for (std::size_t j = 0; j < along.size(); ++j) {
        double divergence = along[j] * lines.back()[j];
        double squared = along[j] * along[j];
        for (std::size_t c = 0; c + 1 < dimension; ++c) {
          divergence += across[c] * lines[c][j];
          squared += across[c] * across[c];
        }
        const double multiplier = divergence / (squared == 0 ? 1 : squared);
        for (std::size_t c = 0; c + 1 < dimension; ++c)
          lines[c][j] = unit * (lines[c][j] - across[c] * multiplier);
        lines.back()[j] = unit * (lines.back()[j] - along[j] * multiplier);
      }
    });
    std::reverse(lines.back() + 1, lines.back() + along.size());
  }

  Field field;
  std::vector<Sinusoids> modes;
  std::vector<std::vector<double>> wavenumbers;
  LineSweep sweep;
};

bool PeriodicProjector::suits(const Domain& domain, Scheme scheme) {
  const std::vector<Axis>& axes = domain.grid().axes;
  return scheme == Scheme::spectral && domain.comm().size() == 1 && axes.size() > 1 &&
         std::ranges::all_of(
             axes, [](const Axis& axis) { return has_fourier_modes(axis) && !axis.repeated_end; });
}

PeriodicProjector::PeriodicProjector(const Domain& domain)
    : state_(std::make_shared<State>(State{domain.make_field()})) {
  const std::vector<Axis>& axes = domain.grid().axes;
  for (const Axis& axis : axes) {
    state_->modes.push_back(Sinusoids::hartley(axis.size()));
    std::vector<double>& line = state_->wavenumbers.emplace_back();
    // Only the ratios of the steps matter, and they keep |k|² in range.
    for (Index j = 0; j < axis.size(); ++j)
      line.push_back(axes[0].gap(0) / axis.gap(0) * FourierDerivative::wavenumber(j, axis.size()));
  }
}

Field& PeriodicProjector::field() { return state_->field; }

bool PeriodicProjector::project() {
  State& state = *state_;
  Field& u = state.field;
  const auto& k = state.wavenumbers;
  const Shape& n = u[0].shape();
  const double before = std::ranges::max(largest_magnitudes(u));
  for (Slab& component : u) state.transform(component);
  for (Index i = 0; i < n[0]; ++i) {
    const Index opposite = (n[0] - i) % n[0];
    if (u.size() == 2) state.project<2>({u[0].plane(opposite), u[1].plane(i)}, {k[0][i]});
    for (Index j = 0; u.size() == 3 && j < n[1]; ++j) {
      state.project<3>({&u[0](opposite, j), &u[1](i, (n[1] - j) % n[1]), &u[2](i, j)},
                       {k[0][i], k[1][j]});
    }
  }
  for (Slab& component : u) state.transform(component);
  // The rounding errors of the input would be much of a result that is smaller than this.
  constexpr double least_share = 1e-5;
  const double after = std::ranges::max(largest_magnitudes(u));
  return std::isfinite(after) && after >= least_share * before;
}

std::optional<PeriodicProjector> make_periodic_projector(const Geometry& geometry) {
  if (!geometry.resolved().is_whole_box() ||
      !PeriodicProjector::suits(*geometry.domain(), geometry.scheme()))
    return std::nullopt;
  return PeriodicProjector(*geometry.domain());
}

}  // namespace divfree
