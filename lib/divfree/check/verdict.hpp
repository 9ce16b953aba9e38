#pragma once

#include <optional>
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

/// The tolerance for data whose relative rounding error is `precision`, if the user gives none.
[[nodiscard]] double default_tolerance(double precision);

/// A floor comes from the leading term of the truncation error. Past 10% the next terms count too,
/// as at a shock or a thin front. This raises such a floor to allow for them.
[[nodiscard]] double with_higher_terms(double floor);

/// A value over both the tolerance and the floor, or NaN, is a violation, and one within the
/// tolerance passes. Between the two it cannot be judged, unless the user gave no tolerance, the
/// floor is under 10%, and the value is under 2% or half of the floor.
[[nodiscard]] Verdict judge(const Measured& measured, std::optional<double> tolerance,
                            double precision);

}  // namespace divfree
