#include "divfree/solve/cosine_modes.hpp"

#include <cmath>

namespace divfree {
namespace {

constexpr Index no_mode = -1;

/// n points, mirrored about the end points themselves or about the places half a step beyond.
struct Mirror {
  Index n;
  bool on_nodes;

  [[nodiscard]] Index period() const { return on_nodes ? 2 * n - 2 : 2 * n; }
  [[nodiscard]] Index original(Index i) const {
    const Index wrapped = (i + period()) % period();
    return wrapped < n ? wrapped : period() - wrapped - (on_nodes ? 0 : 1);
  }
  [[nodiscard]] double share(Index i) const { return on_nodes && i % (n - 1) == 0 ? 0.5 : 1; }
  /// Σ share · cos² for mode k.
  [[nodiscard]] double squared_norm(Index k) const {
    return static_cast<double>(period()) / (2 * k % period() == 0 ? 2 : 4);
  }

  /// Whether every row is its share of the middle one, applied to the mirrored values.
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

  /// The diagonal of Vᵀ · matrix · V. Where a mode is known to be null, the others are taken as
  /// differences from it, which keeps small ones accurate.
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

std::optional<Mirror> find_mirror(const AxisOperator& axis) {
  if (!axis.has_constant_mode || axis.rows() < 3) return {};
  const Stencil mass = axis.mass();
  for (const bool on_nodes : {true, false}) {
    const Mirror mirror{axis.rows(), on_nodes};
    if (mirror.explains(mass) && mirror.explains(axis.stiffness())) return mirror;
  }
  return {};
}

}  // namespace

bool has_cosine_modes(const AxisOperator& axis) { return find_mirror(axis).has_value(); }

std::optional<CosineModes> cosine_modes(const AxisOperator& axis) {
  const std::optional<Mirror> mirror = find_mirror(axis);
  if (!mirror) return {};
  const Index n = axis.rows();
  // On nodes, the last mode is the checkerboard, and the sines make its eigenvalue exactly 0.
  const Index null_mass = axis.mass_checkerboard.empty() ? no_mode : n - 1;
  return CosineModes{
      mirror->on_nodes ? Sinusoids::cosines_on_nodes(n) : Sinusoids::cosines_on_centres(n),
      mirror->diagonal(axis.stiffness(), 0), mirror->diagonal(axis.mass(), null_mass)};
}

}  // namespace divfree
