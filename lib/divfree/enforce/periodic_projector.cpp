#include "divfree/enforce/periodic_projector.hpp"

#include <new>

#include <fftw3.h>

#include "divfree/base/handle.hpp"
#include "divfree/operators/fourier.hpp"

namespace divfree {

struct PeriodicProjector::State {
  struct Component {
    Handle<double*, fftw_free> modes;
    Handle<fftw_plan, fftw_destroy_plan> forward, backward;
    /// Along the component's own axis. The last axis has each twice, for the two parts of a mode.
    std::vector<double> wavenumbers;
  };

  /// Projects one line of modes along the last axis. `k` holds the other axes' wavenumbers.
  template <int last>
  double project_line(Index line, const std::array<double, last>& k) {
    const std::vector<double>& along = components[last].wavenumbers;
    const Index length = std::ssize(along);
    std::array<double*, last + 1> u{};
    for (int c = 0; c <= last; ++c) u[c] = components[c].modes + line * length;
    double across = 0;
    for (const double value : k) across += value * value;
    const double unit = 1 / static_cast<double>(field[0].size());
    double poison = 0;
#pragma omp simd reduction(+ : poison)
    for (Index j = 0; j < length; ++j) {
      double product = along[j] * u[last][j];
      for (int c = 0; c < last; ++c) product += k[c] * u[c][j];
      const double squared = across + along[j] * along[j];
      const double multiplier = product / (squared == 0 ? 1 : squared);
      for (int c = 0; c < last; ++c) u[c][j] = unit * (u[c][j] - k[c] * multiplier);
      u[last][j] = unit * (u[last][j] - along[j] * multiplier);
      poison += 0 * multiplier;
    }
    return poison;
  }

  Field field;
  std::vector<Component> components;
};

bool PeriodicProjector::suits(const Domain& domain, Scheme scheme, double tolerance) {
  const auto is_plain = [](const Axis& axis) {
    return has_fourier_modes(axis) && !axis.repeated_end;
  };
  return scheme == Scheme::spectral && tolerance >= 1e-13 && domain.comm().size() == 1 &&
         domain.grid().dimension() > 1 && std::ranges::all_of(domain.grid().axes, is_plain);
}

PeriodicProjector::PeriodicProjector(const Domain& domain)
    : state_(std::make_shared<State>(State{domain.make_field(), {}})) {
  const std::vector<Axis>& axes = domain.grid().axes;
  const int dimension = domain.grid().dimension();
  std::vector<int> sizes;
  for (const Axis& axis : axes) sizes.push_back(static_cast<int>(axis.size()));
  const Index half = sizes.back() / 2 + 1;
  for (int c = 0; c < dimension; ++c) {
    State::Component& own = state_->components.emplace_back();
    Slab& slab = state_->field[c];
    *own.modes.receive() = fftw_alloc_real(slab.size() / sizes.back() * 2 * half);
    if (!own.modes.valid()) throw std::bad_alloc();
    auto* modes = reinterpret_cast<fftw_complex*>(static_cast<double*>(own.modes));
    double* values = slab.values().data();
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    *own.forward.receive() = fftw_plan_dft_r2c(dimension, sizes.data(), values, modes, flags);
    *own.backward.receive() = fftw_plan_dft_c2r(dimension, sizes.data(), modes, values, flags);
    // Only the ratios of the steps matter, and they keep |k|² in range.
    const double scale = axes[0].gap(0) / axes[c].gap(0);
    const bool is_last = c + 1 == dimension;
    for (Index j = 0; j < (is_last ? 2 * half : sizes[c]); ++j)
      own.wavenumbers.push_back(scale * Fourier::wavenumber(is_last ? j / 2 : j, sizes[c]));
  }
}

Field& PeriodicProjector::field() { return state_->field; }

bool PeriodicProjector::project() {
  const std::vector<State::Component>& components = state_->components;
  for (const State::Component& own : components) fftw_execute(own.forward);
  double poison = 0;
  Index line = 0;
  for (const double first : components[0].wavenumbers) {
    if (components.size() == 2) {
      poison += state_->project_line<1>(line++, {first});
      continue;
    }
    for (const double second : components[1].wavenumbers)
      poison += state_->project_line<2>(line++, {first, second});
  }
  for (const State::Component& own : components) fftw_execute(own.backward);
  return poison == 0;
}

}  // namespace divfree
