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

Verdict judge(const Measured& measured, std::optional<double> tolerance, double precision) {
  if (measured.value <= tolerance.value_or(default_tolerance(precision))) return Verdict::pass;
  if (!(measured.value <= measured.floor)) return Verdict::violation;
  return !tolerance && measured.floor < 0.1 ? Verdict::pass : Verdict::cannot_judge;
}

}  // namespace divfree
