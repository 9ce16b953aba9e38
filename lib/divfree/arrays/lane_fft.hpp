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
  /// The number of complex lines. A row holds one point of every line: first the real parts, then
  /// the imaginary parts.
  static constexpr Index lanes = Lanes::count / 2;
  using Factor = std::complex<double>;

  explicit LaneFft(Index length);

  /// For each mode, the row that holds it after `forward` and before `backward`.
  [[nodiscard]] const std::vector<Index>& places() const { return places_; }

  /// Computes Zₖ = Σⱼ zⱼ exp(−2πi jk/n) in place.
  void forward(Lanes* rows) const { transform(rows, 0, {.forward = true}); }
  /// Computes n times the inverse transform, in place.
  void backward(Lanes* rows) const { transform(rows, 0, {.backward = true}); }
  /// Transforms forward, multiplies each row by its own gain, and transforms backward.
  void convolve(Lanes* rows, const Factor* gains) const { transform(rows, 0, {true, gains, true}); }

  /// Returns the transform length for a cyclic convolution of `cycle` points. That is `cycle`
  /// itself, or a length padded with zeros if `cycle` has a large prime factor.
  [[nodiscard]] static Index convolution_length(Index cycle);
  /// Returns the gains with which `convolve` is the cyclic convolution with `response`. This
  /// transform must have the convolution_length of the response.
  [[nodiscard]] std::vector<Factor> gains_for(std::span<const Factor> response) const;

  /// Returns exp(−2πi k/n).
  [[nodiscard]] static Factor root(Index k, Index n);

private:
  struct LargePrime;
  /// Splits transforms of `radix · stride` points into `radix` transforms of `stride` points.
  struct Stage {
    Index radix;
    Index stride;
    std::vector<Factor> roots;     ///< These are the roots of unity of order `radix`.
    std::vector<Factor> twiddles;  ///< Each of the `stride` butterflies has `radix` factors.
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
