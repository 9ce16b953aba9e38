#include "divfree/check/verdict.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace divfree {
namespace {

/// Up to this size, the leading term of the truncation error describes all of it.
constexpr double largest_trusted_floor = 0.1;
/// A value under this passes within any floor. A fault could hide behind it only by chance.
constexpr double minor_error = 0.01;
/// A value under this passes if it is as exact data would have it, and its floor is not too wide.
constexpr double moderate_error = 0.025;
constexpr double widest_floor = 0.15;

std::string cause_and_remedy(Limit limit) {
  switch (limit) {
    case Limit::points:
      return "the spacing of the points, which do not resolve the field. Use finer ones";
    case Limit::frames:
      return "the spacing of the frames. Save frames more often";
    case Limit::values:
      return "the rounding of the values. Store them in a wider type, and without an offset";
    case Limit::coordinates:
      return "the rounding of the coordinates. Store them with more digits";
    case Limit::times:
      return fmt::format(
          "the rounding of the times. Store them with more digits, or give {} if their steps are "
          "equal",
          Option{"dt"});
    case Limit::offset:
      break;
  }
  return "the density's constant part, which is far larger than its pattern and multiplies the "
         "error in the flow's divergence. Use finer points, or subtract that part if the flow is "
         "incompressible";
}

}  // namespace

std::string_view name(Verdict verdict) {
  constexpr std::array<std::string_view, 3> names{"pass", "cannot judge", "violation"};
  return names.at(static_cast<int>(verdict));
}

ExitCode exit_code(Verdict verdict) {
  constexpr std::array codes{ExitCode::done, ExitCode::cannot_judge, ExitCode::violation};
  return codes.at(static_cast<int>(verdict));
}

void FloorParts::add(double factor, const FloorParts& other) {
  for (std::size_t k = 0; k < parts.size(); ++k) parts.at(k) += factor * other.parts.at(k);
}

double FloorParts::total() const { return std::reduce(parts.begin(), parts.end()); }

Limit FloorParts::largest() const {
  return static_cast<Limit>(std::ranges::max_element(parts) - parts.begin());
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

Verdict judge(const Measured& measured, std::optional<double> tolerance, double precision,
              double dilution) {
  if (measured.value <= tolerance.value_or(default_tolerance(precision))) return Verdict::pass;
  if (!(measured.value <= measured.floor)) return Verdict::violation;
  const double value = dilution * measured.value;
  const double floor = dilution * measured.floor;
  // Floors have a margin of two or more, so exact data stays in their lower half.
  const bool is_small = value <= minor_error ||
                        (value <= std::min(moderate_error, floor / 2) && floor < widest_floor);
  return !tolerance && is_small ? Verdict::pass : Verdict::cannot_judge;
}

std::string explain_doubt(std::string_view figure, const Measured& measured,
                          std::optional<double> tolerance, Limit limit) {
  return fmt::format(
      "{} is {:.2g}, which is {}, but exact data could have up to {:.2g}. That floor comes mostly "
      "from {}",
      figure, measured.value, tolerance ? "over the tolerance" : "too large to pass",
      measured.floor, cause_and_remedy(limit));
}

std::string explain_noise(std::string_view field, double noise) {
  return fmt::format(
      "{} has noise of about {:.2g} from point to point. That counts as an error, so the floor "
      "does not allow for it",
      field, noise);
}

}  // namespace divfree
