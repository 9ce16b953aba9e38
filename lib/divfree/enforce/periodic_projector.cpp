#include "divfree/enforce/periodic_projector.hpp"

#include <complex>
#include <new>

#include <fftw3.h>

#include "divfree/base/handle.hpp"
#include "divfree/operators/fourier.hpp"

// Two components go through one complex transform, as z = u₀ + i u₁. With plans that are not timed,
// which keeps results repeatable, that is twice as fast as two real ones. With κ = k₀ + i k₁,
//     k · û = (κ* ẑ(k) + κ ẑ(−k)*) / 2 + k₂ û₂(k).

namespace divfree {
namespace {

using Complex = std::complex<double>;

/// Without the standard's slow care for infinities.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// A complex array whose lines are padded, and its transforms in place.
struct Transform {
  Transform(const std::vector<int>& sizes, Index lines, Index pitch)
      : buffer(fftw_alloc_complex(lines * pitch)) {
    if (!buffer.valid()) throw std::bad_alloc();
    std::vector<int> padded = sizes;
    padded.back() = static_cast<int>(pitch);
    for (const auto& [plan, sign] :
         {std::pair(&forward, FFTW_FORWARD), {&backward, FFTW_BACKWARD}}) {
      *plan->receive() =
          fftw_plan_many_dft(static_cast<int>(sizes.size()), sizes.data(), 1, buffer, padded.data(),
                             1, 0, buffer, padded.data(), 1, 0, sign, FFTW_ESTIMATE);
    }
  }
  [[nodiscard]] Complex* values() const {
    return reinterpret_cast<Complex*>(static_cast<fftw_complex*>(buffer));
  }

  Handle<fftw_complex*, fftw_free> buffer;
  Handle<fftw_plan, fftw_destroy_plan> forward, backward;
};

}  // namespace

struct PeriodicProjector::State {
  /// Projects the modes of a line together with their opposites, which lie in line `mirror`.
  /// `across` holds the wavenumbers of the axes before the last. Returns 0, or NaN.
  template <bool is_3d>
  double project_lines(Index line, Index mirror, std::array<double, 2> across) {
    Complex* z = transforms[0].values();
    Complex* w = transforms.back().values();
    double poison = 0;
    for (Index j = 0; j < (line == mirror ? length / 2 + 1 : length); ++j) {
      const Index up = line * pitch + j;
      const Index down = mirror * pitch + (j == 0 ? 0 : length - j);
      const double along = wavenumbers.back()[j];
      const Complex kappa(across[0], is_3d ? across[1] : along);
      Complex product = (times(conj(kappa), z[up]) + times(kappa, conj(z[down]))) / 2.0;
      if (is_3d) product += along * w[up];
      const double squared = across[0] * across[0] + across[1] * across[1] + along * along;
      const Complex multiplier = product * (1 / (squared == 0 ? 1 : squared));
      z[up] -= times(kappa, multiplier);
      z[down] -= times(kappa, conj(multiplier));
      if (is_3d) {
        w[up] -= along * multiplier;
        w[down] -= along * conj(multiplier);
      }
      poison += 0 * (multiplier.real() + multiplier.imag());
    }
    return poison;
  }

  Field field;
  Index length = 0;  ///< Of the last axis.
  Index lines = 0;
  Index pitch = 0;
  std::vector<Transform> transforms;
  std::vector<std::vector<double>> wavenumbers;
};

bool PeriodicProjector::suits(const Domain& domain, Scheme scheme, double tolerance) {
  const std::vector<Axis>& axes = domain.grid().axes;
  if (scheme != Scheme::spectral || domain.comm().size() > 1 || axes.size() < 2) return false;
  // One component's rounding reaches the other, where a shorter step would magnify it.
  const double aspect = std::max(axes[0].gap(0) / axes[1].gap(0), axes[1].gap(0) / axes[0].gap(0));
  return 1e-13 * aspect <= tolerance && std::ranges::all_of(axes, [](const Axis& axis) {
           return has_fourier_modes(axis) && !axis.repeated_end;
         });
}

PeriodicProjector::PeriodicProjector(const Domain& domain) : state_(std::make_shared<State>()) {
  State& state = *state_;
  const std::vector<Axis>& axes = domain.grid().axes;
  std::vector<int> sizes;
  for (const Axis& axis : axes) {
    sizes.push_back(static_cast<int>(axis.size()));
    std::vector<double>& line = state.wavenumbers.emplace_back();
    // Only the ratios of the steps matter, and they keep |k|² in range.
    for (Index j = 0; j < axis.size(); ++j)
      line.push_back(axes[0].gap(0) / axis.gap(0) * Fourier::wavenumber(j, axis.size()));
  }
  state.field = domain.make_field();
  state.length = sizes.back();
  state.lines = state.field[0].size() / state.length;
  state.pitch = (ceil_div(state.length, 4) | 1) * 4;  // An odd number of cache lines.
  while (2 * state.transforms.size() < axes.size())
    state.transforms.emplace_back(sizes, state.lines, state.pitch);
}

Field& PeriodicProjector::field() { return state_->field; }

bool PeriodicProjector::project() {
  State& state = *state_;
  // Calls copy(real part, imaginary part or null, complex line) for each line of a transform.
  const auto for_each_line = [&](std::size_t pair, const auto& copy) {
    double* real = state.field[2 * pair].values().data();
    double* imaginary = pair == 0 ? state.field[1].values().data() : nullptr;
    for (Index line = 0; line < state.lines; ++line) {
      copy(real + line * state.length, pair == 0 ? imaginary + line * state.length : nullptr,
           state.transforms[pair].values() + line * state.pitch);
    }
  };
  const Index length = state.length;
  // Scaling first keeps the sums of both transforms in range.
  const double unit = 1 / static_cast<double>(state.field[0].size());
  for (std::size_t pair = 0; pair < state.transforms.size(); ++pair) {
    for_each_line(pair, [&](const double* real, const double* imaginary, Complex* z) {
      for (Index j = 0; j < length; ++j)
        z[j] = unit * Complex(real[j], imaginary != nullptr ? imaginary[j] : 0);
    });
    fftw_execute(state.transforms[pair].forward);
  }

  const bool is_3d = state.field.size() == 3;
  const std::vector<double>& first = state.wavenumbers[0];
  const Index rows = std::ssize(first);
  const Index columns = state.lines / rows;
  double poison = 0;
  for (Index line = 0; line < state.lines; ++line) {
    const Index i = line / columns;
    const Index j = line % columns;
    const Index mirror = (rows - i) % rows * columns + (columns - j) % columns;
    if (mirror < line) continue;
    poison += is_3d ? state.project_lines<true>(line, mirror, {first[i], state.wavenumbers[1][j]})
                    : state.project_lines<false>(line, mirror, {first[i], 0});
  }

  for (std::size_t pair = 0; pair < state.transforms.size(); ++pair) {
    fftw_execute(state.transforms[pair].backward);
    for_each_line(pair, [&](double* real, double* imaginary, const Complex* z) {
      for (Index j = 0; j < length; ++j) {
        real[j] = z[j].real();
        if (imaginary != nullptr) imaginary[j] = z[j].imag();
      }
    });
  }
  return poison == 0;
}

}  // namespace divfree
