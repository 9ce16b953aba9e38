#pragma once

#include <memory>

#include "divfree/domain/line_sweep.hpp"

namespace divfree {

/// Real transforms of periodic lines of one length.
///
/// Each is a real linear map, so two lines go through one complex FFT as its real and imaginary
/// parts. Plans are not timed, which keeps set-up short and results repeatable.
class Fourier {
public:
  explicit Fourier(Index length);

  /// The Hartley transform, Σⱼ uⱼ (cos + sin)(2πjk/n). It diagonalises symmetric circulants, and
  /// applying it twice multiplies by n.
  void hartley(const ConstLines& from, const Lines& to) const;

  /// scale · d/dj, where the Nyquist mode has derivative 0.
  void differentiate(const ConstLines& from, const Lines& to, double scale, bool add) const;

  /// What `differentiate` multiplies mode k by, over the imaginary unit.
  [[nodiscard]] static double wavenumber(Index k, Index length);

private:
  struct Plans;
  std::shared_ptr<Plans> plans_;
};

}  // namespace divfree
