#pragma once

#include <span>
#include <vector>

namespace divfree {

/// ∫ f dt from the first time to each time, and how far each of those integrals may be off.
struct RunningIntegral {
  std::vector<double> values, errors;
};

/// Integrates the values `f` at one or more rising `times` by the trapezoid rule.
[[nodiscard]] RunningIntegral integrate_in_time(std::span<const double> times,
                                                std::span<const double> f);

}  // namespace divfree
