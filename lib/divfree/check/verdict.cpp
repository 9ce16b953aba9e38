#include "divfree/check/verdict.hpp"

#include <algorithm>
#include <array>

namespace divfree {

std::string_view name(Verdict verdict) {
  constexpr std::array<std::string_view, 3> names{"pass", "cannot judge", "violation"};
  return names.at(static_cast<int>(verdict));
}

ExitCode exit_code(Verdict verdict) {
  constexpr std::array codes{ExitCode::done, ExitCode::cannot_judge, ExitCode::violation};
  return codes.at(static_cast<int>(verdict));
}

double default_tolerance(double precision) { return std::clamp(100 * precision, 1e-10, 4e-3); }

double with_higher_terms(double floor) { return floor * (1 + 5 * std::max(0.0, floor - 0.1)); }

Verdict judge(const Measured& measured, std::optional<double> tolerance, double precision) {
  if (measured.value <= tolerance.value_or(default_tolerance(precision))) return Verdict::pass;
  if (!(measured.value <= measured.floor)) return Verdict::violation;
  // Floors have a margin of two or more, so exact data stays in their lower half.
  const bool is_small =
      measured.floor < 0.1 && measured.value <= std::max(0.02, measured.floor / 2);
  return !tolerance && is_small ? Verdict::pass : Verdict::cannot_judge;
}

}  // namespace divfree
