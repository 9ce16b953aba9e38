#include "divfree/operators/grid/smooth_amplitudes.hpp"

#include <array>
#include <cmath>

#include "divfree/arrays/outer_product.hpp"

namespace divfree {
namespace {

/// The checkerboard has its full size from this row on.
constexpr Index depth = 4;

/// The first entries, from one end, of the z with zᵀ Q = 0 for the central difference Q. Column j
/// of Q ends in row j + 1, so each column gives one more entry.
std::array<double, depth + 1> checkerboard_from(const Stencil& difference, int end) {
  const auto from_end = [&](Index i) { return end == 0 ? i : difference.rows() - 1 - i; };
  const auto at = [&](Index i, Index j) {
    const Index column = end == 0 ? j : difference.columns() - 1 - j;
    for (const auto& entry : difference.row(from_end(i))) {
      if (entry.column == column) return entry.value;
    }
    return 0.0;
  };
  std::array<double, depth + 1> z{1};
  for (Index j = 0; j < depth; ++j) {
    for (Index i = 0; i <= j; ++i) z.at(j + 1) -= z.at(i) * at(i, j) / at(j + 1, j);
  }
  return z;
}

}  // namespace

std::vector<double> smooth_amplitudes(const Domain& domain, std::span<const AxisOperator> axes) {
  std::vector<std::vector<double>> factors;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    const Index rows = axes[a].rows();
    std::vector<double>& along = factors.emplace_back(rows, 1);
    if (axes[a].central_reach != 1 || rows < 2 * depth) continue;
    for (const int end : {0, 1}) {
      if (domain.grid().axes[a].sides.at(end) != Side::open) continue;
      const auto z = checkerboard_from(axes[a].difference, end);
      for (Index i = 0; i < depth; ++i) {
        const double amplitude = std::abs(z.at(i) / z.back());
        if (std::isnormal(amplitude)) along[end == 0 ? i : rows - 1 - i] = amplitude;
      }
    }
  }
  const Slab product = outer_product(domain.comm(), factors);
  return {product.values().begin(), product.values().end()};
}

}  // namespace divfree
