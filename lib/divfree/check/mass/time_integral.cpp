#include "divfree/check/mass/time_integral.hpp"

#include <algorithm>
#include <cmath>

namespace divfree {

RunningIntegral integrate_in_time(std::span<const double> times, std::span<const double> f) {
  const std::size_t n = times.size();
  const auto slope = [&](std::size_t k) { return (f[k + 1] - f[k]) / (times[k + 1] - times[k]); };
  const auto curvature = [&](std::size_t k) {
    k = std::clamp<std::size_t>(k, 1, n - 2);
    return 2 * std::abs(slope(k) - slope(k - 1)) / (times[k + 1] - times[k - 1]);
  };
  RunningIntegral integral{.values = {0}, .errors = {0}};
  for (std::size_t k = 0; k + 1 < n; ++k) {
    const double dt = times[k + 1] - times[k];
    integral.values.push_back(integral.values.back() + dt * (f[k] + f[k + 1]) / 2);
    // The trapezoid rule is off by dt³ |f″| / 12, and twice that allows for f″ being an estimate.
    // Two times give no f″, so f may then be anything that stays between its two values.
    const double error = n == 2 ? dt * std::abs(f[1] - f[0]) / 2
                                : dt * dt * dt * std::max(curvature(k), curvature(k + 1)) / 6;
    integral.errors.push_back(integral.errors.back() + error);
  }
  return integral;
}

}  // namespace divfree
