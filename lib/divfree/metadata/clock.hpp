#pragma once

#include <optional>

#include "divfree/metadata/units.hpp"
#include "divfree/metadata/variable.hpp"

namespace divfree {

/// What the numbers of a time coordinate count, as in "hours since 2000-03-01".
struct Clock {
  Clock() = default;
  explicit Clock(const Variable& time);

  struct Change {
    double factor = 1, shift = 0;
  };
  /// When this clock reads t, the other reads factor · t + shift. There is no such change if their
  /// units or their calendars cannot be compared.
  [[nodiscard]] std::optional<Change> change_to(const Clock& other) const;

  Unit unit;
  /// Clocks of one calendar have epochs that can be subtracted. It is empty if there is no date.
  std::string calendar;
  /// The date at which it reads 0, in seconds since a day that the calendar fixes.
  double epoch = 0;
  /// The attributes as they were written, for messages.
  std::string description;
};

}  // namespace divfree
