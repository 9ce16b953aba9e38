#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "divfree/base/error.hpp"

namespace divfree {

/// The verdicts rise in gravity, so that the verdict on several things is the greatest of theirs.
enum class Verdict { pass, cannot_judge, violation };
[[nodiscard]] std::string_view name(Verdict verdict);
[[nodiscard]] ExitCode exit_code(Verdict verdict);

/// A relative error, and how large it could be for exact data that was sampled and stored alike.
struct Measured {
  double value = 0;
  double floor = 0;
};

/// A quotient in which 0 / 0 is 0, so that a field of zeros has no error.
inline double ratio(double part, double whole) { return part == 0 ? 0 : part / whole; }

/// What limits how exactly an error can be measured.
enum class Limit {
  points,       ///< The spacing of the points.
  frames,       ///< The spacing of the frames.
  values,       ///< The rounding of the values.
  coordinates,  ///< The rounding of the coordinates.
  times,        ///< The rounding of the times.
  offset,       ///< A density's constant part, which multiplies the error in its flow's divergence.
};

/// A floor, as the sum of a part for each Limit.
struct FloorParts {
  std::array<double, 6> parts{};

  double& operator[](Limit limit) { return parts.at(static_cast<std::size_t>(limit)); }
  double operator[](Limit limit) const { return parts.at(static_cast<std::size_t>(limit)); }
  void add(double factor, const FloorParts& other);
  [[nodiscard]] double total() const;
  [[nodiscard]] Limit largest() const;
};

/// The tolerance for data whose relative rounding error is `precision`, if the user gives none.
[[nodiscard]] double default_tolerance(double precision);

/// A floor comes from the leading term of the truncation error. Past 10% the next terms count too,
/// as at a shock or a thin front. This raises such a floor to allow for them.
[[nodiscard]] double with_higher_terms(double floor);

/// A value within the tolerance passes, and one over both the tolerance and the floor, or NaN, is a
/// violation. Between the two it cannot be judged, unless the user gave no tolerance and the value
/// is clearly small: under 1%, or under both 2.5% and half of a floor that is under 15%.
///
/// An offset in a field swells the size that errors are relative to. `dilution` is the factor by
/// which it does, and a value must be clearly small without it.
[[nodiscard]] Verdict judge(const Measured& measured, std::optional<double> tolerance,
                            double precision, double dilution = 1);

/// Says why `judge` could not judge a figure, which is called as in "the budget", and what to do.
[[nodiscard]] std::string explain_doubt(std::string_view figure, const Measured& measured,
                                        std::optional<double> tolerance, Limit limit);

/// Says that a field, which is called as in "the density", has noise of this size.
[[nodiscard]] std::string explain_noise(std::string_view field, double noise);

}  // namespace divfree
