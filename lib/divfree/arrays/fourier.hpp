#pragma once

#include <vector>

#include "divfree/arrays/lane_fft.hpp"

// Both maps here are real and linear, so two lines go through one complex transform, as its real
// and imaginary parts.

namespace divfree {

/// scale · d/dj on periodic lines of one length. The Nyquist mode has derivative 0.
class FourierDerivative {
public:
  explicit FourierDerivative(Index length);

  /// Sets `to`, which may be `from`, or adds to it.
  void apply(const ConstLines& from, const Lines& to, double scale, bool add) const;

  /// What mode k is multiplied by, over the imaginary unit.
  [[nodiscard]] static double wavenumber(Index k, Index length);

private:
  LaneFft fft_;
  std::vector<Index> in_order_;
  std::vector<LaneFft::Factor> unit_gains_;
  mutable double scale_ = 0;
  mutable std::vector<LaneFft::Factor> gains_;  ///< For that scale.
};

/// A square matrix V whose columns are sinusoids: V(j, k) = 2 Re(fₖ exp(−2πi k pⱼ / period)).
class Sinusoids {
public:
  /// (cos + sin)(2π jk/n), which diagonalise symmetric circulants.
  [[nodiscard]] static Sinusoids hartley(Index n);
  /// cos(π jk/(n − 1)), which are even about the end points.
  [[nodiscard]] static Sinusoids cosines_on_nodes(Index n);
  /// cos(π (j + ½) k/n), which are even about the places half a step beyond the end points.
  [[nodiscard]] static Sinusoids cosines_on_centres(Index n);

  void analyse(const Lines& lines) const;     ///< Multiplies by Vᵀ.
  void synthesise(const Lines& lines) const;  ///< Multiplies by V.

private:
  /// There is a phase f for each mode of the period, and it is 0 beyond the last column.
  Sinusoids(std::vector<Index> points, std::vector<LaneFft::Factor> phases);
  void mix_opposite_modes(Lanes* rows, bool transposed) const;

  std::vector<Index> points_;
  std::vector<LaneFft::Factor> phases_;
  LaneFft fft_;
};

}  // namespace divfree
