#include "divfree/arrays/fourier.hpp"

#include <numbers>
#include <numeric>

#include "divfree/arrays/butterfly.hpp"
#include "divfree/arrays/lookahead.hpp"

namespace divfree {
namespace {

using Factor = LaneFft::Factor;

std::vector<Index> in_order(Index n) {
  std::vector<Index> indices(n);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

}  // namespace

FourierDerivative::FourierDerivative(Index length)
    : fft_(LaneFft::convolution_length(length)), in_order_(in_order(length)), unit_gains_(length) {
  const auto n = static_cast<double>(length);
  if (std::ssize(fft_.places()) == length) {
    for (Index k = 0; k < length; ++k)
      unit_gains_[fft_.places()[k]] = {0, wavenumber(k, length) / n};
    return;
  }
  // This length has a large prime factor. Its forward and backward transforms would each contain a
  // convolution, so one padded convolution with the derivative's impulse response is cheaper.
  std::vector<Factor> response(length);
  for (Index j = 1; 2 * j < length; ++j) {
    const double angle = std::numbers::pi * static_cast<double>(j) / n;
    response[j] = (j % 2 == 0 ? 1 : -1) * std::numbers::pi / n /
                  (length % 2 == 0 ? std::tan(angle) : std::sin(angle));
    response[length - j] = -response[j];
  }
  unit_gains_ = fft_.gains_for(response);
}

double FourierDerivative::wavenumber(Index k, Index length) {
  if (2 * k == length) return 0;
  const Index signed_k = 2 * k < length ? k : k - length;
  return 2 * std::numbers::pi * static_cast<double>(signed_k) / static_cast<double>(length);
}

void FourierDerivative::apply(const ConstLines& from, const Lines& to, double scale,
                              bool add) const {
  if (gains_.empty() || scale != scale_) {
    gains_ = unit_gains_;
    for (Factor& gain : gains_) gain *= scale;
    scale_ = scale;
  }
  Lanes* rows = work_rows(gains_.size());
  for (Index first = 0; first < from.count; first += Lanes::count) {
    std::fill(rows + from.length, rows + gains_.size(), Lanes{});
    to_lanes(from, first, rows, in_order_.data());
    fft_.convolve(rows, gains_.data());
    from_lanes(rows, in_order_.data(), to, first, add);
  }
}

Sinusoids::Sinusoids(std::vector<Index> points, std::vector<Factor> phases)
    : points_(std::move(points)), phases_(std::move(phases)), fft_(std::ssize(phases_)) {}

Sinusoids Sinusoids::hartley(Index n) { return {in_order(n), std::vector(n, Factor(0.5, 0.5))}; }

// In Makhoul's order, the even points come first, and then the odd points in reverse.
Sinusoids Sinusoids::cosines_on_centres(Index n) {
  std::vector<Index> points;
  std::vector<Factor> phases;
  for (Index j = 0; j < n; ++j) {
    points.push_back(j % 2 == 0 ? j / 2 : n - 1 - j / 2);
    phases.push_back(LaneFft::root(j, 4 * n) / 2.0);
  }
  return {points, phases};
}

/// Applies Zₖ ← fₖ Zₖ + fₖ* Z₋ₖ, or the adjoint of that map if `transposed` is true.
void Sinusoids::mix_opposite_modes(Lanes* rows, bool transposed) const {
  vectorised([transposed, rows, period = std::ssize(phases_), places = fft_.places().data(),
              phases = phases_.data(), &lookahead = Lookahead::shared()](auto width) {
    for (Index k = 0; 2 * k <= period; ++k) {
      lookahead.fetch(1);
      const Index opposite = k == 0 ? 0 : period - k;
      const Factor f = phases[k];
      const Factor g = phases[opposite];
      Lanes& up = rows[places[k]];
      Lanes& down = rows[places[opposite]];
      for (Index lane = 0; lane < LaneFft::lanes; lane += width) {
        const auto a = load<width>(up, lane);
        const auto b = load<width>(down, lane);
        if (transposed) {
          const auto even = a * f.real() + b * g.real();
          const auto odd = (a * f.imag() - b * g.imag()).over_i();
          store(even + odd, up, lane);
          store(even - odd, down, lane);
        } else {
          store((a + b) * f.real() - (a - b).over_i() * f.imag(), up, lane);
          store((a + b) * g.real() + (a - b).over_i() * g.imag(), down, lane);
        }
      }
    }
  });
}

void Sinusoids::analyse(const ConstLines& from, const Lines& to) const {
  Lanes* rows = work_rows(phases_.size());
  for (Index first = 0; first < from.count; first += Lanes::count) {
    to_lanes(from, first, rows, points_.data());
    fft_.forward(rows);
    mix_opposite_modes(rows, false);
    from_lanes(rows, fft_.places().data(), to, first, false);
  }
}

void Sinusoids::analyse(const Lines& lines) const { analyse(lines, lines); }

void Sinusoids::synthesise(const Lines& lines) const {
  Lanes* rows = work_rows(phases_.size());
  for (Index first = 0; first < lines.count; first += Lanes::count) {
    to_lanes(lines, first, rows, fft_.places().data());
    mix_opposite_modes(rows, true);
    fft_.backward(rows);
    from_lanes(rows, points_.data(), lines, first, false);
  }
}

}  // namespace divfree
