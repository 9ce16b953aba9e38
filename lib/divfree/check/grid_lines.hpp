#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "divfree/arrays/line_sweep.hpp"
#include "divfree/check/noise_filter.hpp"
#include "divfree/geometry/grid.hpp"

namespace divfree {

/// Looks along the lines of one array on a grid, to tell what the grid resolves from what it does
/// not. NaN marks a value that does not count. Every function that takes values is collective.
class GridLines final : public NoiseFilter {
public:
  /// The places of the values along one axis.
  struct Line {
    std::vector<double> places;  ///< A repeated end is left out.
    double period = 0;           ///< It is 0 unless the axis is periodic.
    bool is_uniform = false;

    [[nodiscard]] Index size() const { return std::ssize(places); }
    /// These three take any index. Past a side that is not periodic, the value is NaN, and the
    /// places go on in equal steps.
    [[nodiscard]] double place(Index i) const;
    [[nodiscard]] double gap_after(Index i) const { return place(i + 1) - place(i); }
    [[nodiscard]] double value(const ConstLines& values, Index line, Index i) const;
  };

  /// For a component of a vector, or with −1 for a scalar at the nodes or cells.
  explicit GridLines(const Grid& grid, int component = -1);

  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }

  /// The divided difference of an even order round each value, over every `stride`-th point. Its
  /// weights have the norm 1, so that it is as large as the noise in the values.
  [[nodiscard]] Slab difference(const Slab& values, int axis, int order, int stride = 1) const;
  [[nodiscard]] Roughness roughness(const Slab& values, double harmless) const override;
  void smooth(Slab& values) const override;

  /// Returns formula(u, i) at each index i along the axis, where u[k] is the value k points on.
  template <class Formula>
  [[nodiscard]] Slab along(const Slab& values, int axis, const Formula& formula) const {
    Slab result(values.comm(), values.shape());
    const Line& own = lines_[axis];
    sweep_.run(axis, values, result, false, [&](const ConstLines& from, const Lines& to, bool) {
      std::vector<double> padded(own.size() + 2 * reach);
      for (Index line = 0; line < from.count; ++line) {
        for (Index i = 0; i < own.size(); ++i) padded[reach + i] = from(line, i);
        for (Index k = 0; k < reach; ++k) {
          padded[k] = own.value(from, line, k - reach);
          padded[reach + own.size() + k] = own.value(from, line, own.size() + k);
        }
        for (Index i = 0; i < own.size(); ++i) to(line, i) = formula(&padded[i + reach], i);
        if (to.length > own.size()) to(line, own.size()) = to(line, 0);
      }
    });
    return result;
  }

private:
  [[nodiscard]] double noise_in_short_lines(const Slab& values, double harmless) const;

  /// How many points to either side a formula may use.
  static constexpr Index reach = 6;

  std::vector<Line> lines_;
  mutable LineSweep sweep_;
  /// The weights of a difference at each place in turn, by axis, order and stride.
  mutable std::map<std::tuple<int, int, int>, std::vector<double>> weights_;
};

}  // namespace divfree
