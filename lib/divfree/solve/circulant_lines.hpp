#pragma once

#include <span>
#include <vector>

#include "divfree/arrays/lane_fft.hpp"
#include "divfree/solve/axis_modes.hpp"

namespace divfree {

/// Solves (p A + q M) x = b along a uniform periodic axis, whose stiffness is A and whose mass is
/// M, by dividing each Fourier mode by its eigenvalue. Null modes are left out.
class CirculantLines {
public:
  /// `modes` are the Fourier modes of the axis.
  explicit CirculantLines(const AxisModes& modes);

  /// Solves in place. p and q have an entry for each line of the whole array.
  void solve(const Lines& lines, std::span<const double> p, std::span<const double> q) const;

private:
  void divide(Lanes* rows, const Lanes& p, const Lanes& q) const;

  std::vector<double> stiffness_;
  std::vector<double> mass_;
  LaneFft fft_;
  std::vector<Index> in_order_;
};

}  // namespace divfree
