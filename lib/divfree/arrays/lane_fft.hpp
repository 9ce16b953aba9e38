#pragma once

#include <complex>
#include <memory>
#include <span>
#include <vector>

#include "divfree/arrays/lanes.hpp"

namespace divfree {

/// The discrete Fourier transform of eight complex lines at once, one in each lane of a vector.
///
/// A grid always has lines side by side, so no butterfly needs a shuffle, and the modes need not
/// be put in order. FFTW vectorises within a line instead; docs/performance.md compares the two.
class LaneFft {
public:
  /// A row is one point of every line: this many real parts, then the imaginary ones.
  static constexpr Index lanes = Lanes::count / 2;
  using Factor = std::complex<double>;

  explicit LaneFft(Index length);

  /// The row that holds each mode, between `forward` and `backward`.
  [[nodiscard]] const std::vector<Index>& places() const { return places_; }

  /// Zₖ = Σⱼ zⱼ exp(−2πi jk/n), in place.
  void forward(Lanes* rows) const { transform(rows, 0, {.forward = true}); }
  /// The inverse, times n.
  void backward(Lanes* rows) const { transform(rows, 0, {.backward = true}); }
  /// Goes forward, multiplies each row by its own gain, and goes backward.
  void convolve(Lanes* rows, const Factor* gains) const { transform(rows, 0, {true, gains, true}); }

  /// The length at which to convolve a cycle: its own, or with zeros after it if that is awkward.
  [[nodiscard]] static Index convolution_length(Index cycle);
  /// What makes `convolve`, at that length, the cyclic convolution with this impulse response.
  [[nodiscard]] std::vector<Factor> gains_for(std::span<const Factor> response) const;

  /// exp(−2πi k/n)
  [[nodiscard]] static Factor root(Index k, Index n);

private:
  struct LargePrime;
  /// Splits transforms of `radix · stride` points into `radix` transforms of `stride` points.
  struct Stage {
    Index radix;
    Index stride;
    std::vector<Factor> roots;     ///< Of order `radix`.
    std::vector<Factor> twiddles;  ///< `radix` for each of `stride` butterflies.
    std::shared_ptr<LargePrime> prime;
  };

  struct Steps {
    bool forward;
    const Factor* gains;
    bool backward;
  };

  void transform(Lanes* rows, std::size_t first_stage, Steps steps) const;
  static void apply(const Stage& stage, Lanes* rows, Index count, bool inverse);

  std::vector<Stage> stages_;
  std::vector<Index> places_;
};

}  // namespace divfree
