#pragma once

#include <vector>

#include "divfree/arrays/lane_fft.hpp"

// Both transforms in this file are real and linear. Two lines therefore go through one complex
// transform, as its real and imaginary parts.

namespace divfree {

/// Applies scale · d/dj, where j is the index of a point, to periodic lines of one length. The
/// Nyquist mode has derivative 0.
class FourierDerivative {
public:
  explicit FourierDerivative(Index length);

  /// Stores the derivative of `from` in `to`, or adds it to `to`. The two may be the same lines.
  void apply(const ConstLines& from, const Lines& to, double scale, bool add) const;

  /// Returns κ, where the derivative multiplies mode k by iκ.
  [[nodiscard]] static double wavenumber(Index k, Index length);

private:
  LaneFft fft_;
  std::vector<Index> in_order_;
  std::vector<LaneFft::Factor> unit_gains_;
  mutable double scale_ = 0;
  mutable std::vector<LaneFft::Factor> gains_;  ///< These are unit_gains_ times scale_.
};

/// A square matrix V whose columns are sinusoids: V(j, k) = 2 Re(fₖ exp(−2πi k pⱼ / n)). Here
/// fₖ is the phase of mode k, and pⱼ the position of point j within the period.
class Sinusoids {
public:
  /// V(j, k) = (cos + sin)(2π jk/n), which diagonalises every symmetric circulant matrix.
  [[nodiscard]] static Sinusoids hartley(Index n);
  /// V(j, k) = cos(π (j + ½) k/n). The columns are even about the places half a step beyond the end
  /// points.
  [[nodiscard]] static Sinusoids cosines_on_centres(Index n);

  void analyse(const Lines& lines) const;     ///< Multiplies by Vᵀ.
  void synthesise(const Lines& lines) const;  ///< Multiplies by V.
  /// Stores Vᵀ times `from` in `to`.
  void analyse(const ConstLines& from, const Lines& to) const;

private:
  /// `points` are the pⱼ, and `phases` the fₖ.
  Sinusoids(std::vector<Index> points, std::vector<LaneFft::Factor> phases);
  void mix_opposite_modes(Lanes* rows, bool transposed) const;

  std::vector<Index> points_;
  std::vector<LaneFft::Factor> phases_;
  LaneFft fft_;
};

}  // namespace divfree
