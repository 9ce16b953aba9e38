#include "divfree/solve/cosine_modes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/arrays/lane_fft.hpp"

namespace divfree {
namespace {

constexpr Index no_mode = -1;

/// An axis of n points, continued periodically by mirroring. If it is `on_nodes`, the mirrors are
/// the end points themselves, and otherwise they lie half a step beyond.
struct Mirror {
  Index n;
  bool on_nodes;

  [[nodiscard]] Index period() const { return on_nodes ? 2 * n - 2 : 2 * n; }
  /// The point of which index i is an image.
  [[nodiscard]] Index original(Index i) const {
    const Index wrapped = (i + period()) % period();
    return wrapped < n ? wrapped : period() - wrapped - (on_nodes ? 0 : 1);
  }
  /// The share of a point that lies within the axis. One on a mirror is half outside.
  [[nodiscard]] double share(Index i) const { return on_nodes && i % (n - 1) == 0 ? 0.5 : 1; }
  /// The sum over the points of share · cos², for mode k.
  [[nodiscard]] double squared_norm(Index k) const {
    return static_cast<double>(period()) / (2 * k % period() == 0 ? 2 : 4);
  }

  /// Whether every row of the matrix is, to rounding, the middle row's stencil applied to the
  /// mirrored values, times the row's share.
  [[nodiscard]] bool explains(const Stencil& matrix) const {
    std::vector<Stencil::Entry> difference = matrix.entries();
    double size = 0;
    for (const auto& [middle, j, value] : matrix.row(n / 2)) {
      size += std::abs(value);
      for (Index i = 0; i < n; ++i) {
        for (const Index offset : {j - middle, middle - j})
          difference.push_back({i, original(i + offset), -share(i) * value / 2});
      }
    }
    const auto is_rounding = [&](const auto& entry) {
      return std::abs(entry.value) <= 1e-15 * size;
    };
    return std::ranges::all_of(Stencil(n, n, std::move(difference)).entries(), is_rounding);
  }

  /// The diagonal of Vᵀ · matrix · V. If a mode is known to be null, the other entries are found as
  /// differences from that mode's. A difference of cosines is a product of sines, which keeps the
  /// small entries accurate.
  [[nodiscard]] std::vector<double> diagonal(const Stencil& matrix, Index null_mode) const {
    const auto half_sine = [&](Index turns) {
      return (turns < 0 ? 1 : -1) * LaneFft::root(std::abs(turns), 2 * period()).imag();
    };
    std::vector<double> values(n);
    for (Index k = 0; k < n; ++k) {
      for (const auto& [middle, j, value] : matrix.row(n / 2)) {
        const Index d = std::abs(j - middle);
        values[k] += value * (null_mode != no_mode ? 2 * half_sine(d * (null_mode + k)) *
                                                         half_sine(d * (null_mode - k))
                                                   : LaneFft::root(d * k, period()).real());
      }
      values[k] *= squared_norm(k);
    }
    return values;
  }
};

}  // namespace

std::optional<MirrorAt> find_mirror(const AxisOperator& axis) {
  if (!axis.has_constant_mode || axis.rows() < 3) return {};
  const Stencil mass = axis.mass();
  for (const MirrorAt place : {MirrorAt::end_points, MirrorAt::half_a_step_beyond}) {
    const Mirror mirror{axis.rows(), place == MirrorAt::end_points};
    if (mirror.explains(mass) && mirror.explains(axis.stiffness())) return place;
  }
  return {};
}

CosineModes cosine_modes(const AxisOperator& axis, MirrorAt place) {
  const Index n = axis.rows();
  const Mirror mirror{n, place == MirrorAt::end_points};
  // Mode 0 is the constant. On nodes the last mode is the checkerboard, for which the product of
  // sines gives a stiffness of exactly 0.
  const Index null_mass = axis.mass_checkerboard.empty() ? no_mode : n - 1;
  return {mirror.diagonal(axis.stiffness(), 0), mirror.diagonal(axis.mass(), null_mass)};
}

}  // namespace divfree
