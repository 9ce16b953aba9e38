#include "divfree/check/noise_filter.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "divfree/base/vectorised.hpp"
#include "divfree/check/grid_lines.hpp"

namespace divfree {

std::shared_ptr<const NoiseFilter> make_noise_filter(const Geometry& geometry) {
  if (const Domain* domain = geometry.domain()) return std::make_shared<GridLines>(domain->grid());
  return make_mesh_noise_filter(geometry.comm(), *geometry.mesh());
}

double harmless_roughness(double rounding, double magnitude) {
  return std::max(8 * rounding, 4e-6 * magnitude);
}

bool Spread::is_even(double least_evenness) const {
  // A spike counts as about 4 values.
  constexpr double least_values = 16;
  return mean > least_evenness * rms && count * mean * mean > least_values * rms * rms;
}

bool Spread::agrees_with(const Spread& other) const {
  // Twice the stride gives 2^(1/3) = 1.26 times as much in turbulence, which is no noise.
  constexpr double factor = 1.2;
  return mean < factor * other.mean && other.mean < factor * mean;
}

Spread spread_of(const Comm& comm, std::span<const double> differences) {
  double count = 0;
  double magnitudes = 0;
  double squares = 0;
  vectorised([&, differences](auto /*width*/) {
#pragma omp simd reduction(+ : count, magnitudes, squares)
    for (std::size_t k = 0; k < differences.size(); ++k) {
      const double size = std::abs(differences[k]);
      const bool counts = !std::isnan(size);
      count += counts ? 1 : 0;
      magnitudes += counts ? size : 0;
      squares += counts ? size * size : 0;
    }
  });
  std::array sums{count, magnitudes, squares};
  comm.sum_each(sums);
  if (sums[0] == 0) return {};
  return {.count = sums[0], .mean = sums[1] / sums[0], .rms = std::sqrt(sums[2] / sums[0])};
}

}  // namespace divfree
