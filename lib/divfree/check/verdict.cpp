#include "divfree/check/verdict.hpp"

#include <algorithm>
#include <array>

namespace divfree {
namespace {

/// Up to this size, the leading term of the truncation error describes all of it.
constexpr double largest_trusted_floor = 0.1;
/// An error under this passes wherever its floor explains it, even with little margin.
constexpr double minor_error = 0.02;

}  // namespace

std::string_view name(Verdict verdict) {
  constexpr std::array<std::string_view, 3> names{"pass", "cannot judge", "violation"};
  return names.at(static_cast<int>(verdict));
}

ExitCode exit_code(Verdict verdict) {
  constexpr std::array codes{ExitCode::done, ExitCode::cannot_judge, ExitCode::violation};
  return codes.at(static_cast<int>(verdict));
}

double default_tolerance(double precision) {
  constexpr double roundings = 100;  // A stored value has been through many operations.
  constexpr double least = 1e-10;    // An iterative solver seldom goes further.
  constexpr double most = 4e-3;      // A hundred roundings of float16 would excuse a 10% error.
  return std::clamp(roundings * precision, least, most);
}

double with_higher_terms(double floor) {
  // The factor rises from 1 at a floor of 10% to 2 at 30%.
  return floor * (1 + 5 * std::max(0.0, floor - largest_trusted_floor));
}

Verdict judge(const Measured& measured, std::optional<double> tolerance, double precision) {
  if (measured.value <= tolerance.value_or(default_tolerance(precision))) return Verdict::pass;
  if (!(measured.value <= measured.floor)) return Verdict::violation;
  // Floors have a margin of two or more, so exact data stays in their lower half.
  const bool is_small = measured.floor < largest_trusted_floor &&
                        measured.value <= std::max(minor_error, measured.floor / 2);
  return !tolerance && is_small ? Verdict::pass : Verdict::cannot_judge;
}

}  // namespace divfree
