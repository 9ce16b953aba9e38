#include "divfree/check/noise_filter.hpp"

#include <algorithm>
#include <array>
#include <cmath>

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
  std::array<double, 3> sums{};
  auto& [count, magnitudes, squares] = sums;
  for (const double value : differences) {
    if (std::isnan(value)) continue;
    count += 1;
    magnitudes += std::abs(value);
    squares += value * value;
  }
  comm.sum_each(sums);
  if (count == 0) return {};
  return {.count = count, .mean = magnitudes / count, .rms = std::sqrt(squares / count)};
}

}  // namespace divfree
