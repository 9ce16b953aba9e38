#pragma once

#include <vector>

#include "divfree/arrays/lane_fft.hpp"

namespace divfree {

/// The matrix V(j, k) = cos(π jk/N) of N + 1 points, whose columns are even about the end points.
///
/// The mirrored line has the period 2N, but an FFT of N points suffices. With θ = π j/N, let Y be
/// the transform of
///     y₀ = x₀ + x_N,    yⱼ = (xⱼ + x_(N−j)) / 2 − (xⱼ − x_(N−j)) sin θ.
/// Then X = Vᵀ x has X₂ₖ = Re Yₖ and X₂ₖ₊₁ = X₂ₖ₋₁ − Im Yₖ, and X₁ is summed directly.
class NodeCosines {
public:
  explicit NodeCosines(Index points);

  /// Multiplies by Vᵀ. `from` and `to` may be the same lines.
  void analyse(const ConstLines& from, const Lines& to) const;
  /// Multiplies by V. Although V is symmetric, this takes the transposed steps in reverse order.
  /// The running sum then goes over the input, and its rounding leaves a smooth result smooth.
  void synthesise(const Lines& lines) const;

private:
  /// Takes x to y, and puts X₁ in row N. If `transposed`, it applies the transpose of that map.
  template <bool transposed>
  void fold(Lanes* rows) const;
  /// Takes Y to X, and its transpose.
  void separate_modes(Lanes* rows) const;
  void join_modes(Lanes* rows) const;

  Index period_;  ///< N
  LaneFft fft_;
  std::vector<LaneFft::Factor> turns_;  ///< exp(−iθ) for each j up to N / 2.
  std::vector<Index> point_rows_;
  /// X₂ₖ takes the row of Yₖ, and X₂ₖ₊₁ that of Y₋ₖ.
  std::vector<Index> mode_rows_;
};

}  // namespace divfree
