#pragma once

#include <algorithm>
#include <cmath>

#include "divfree/base/number_type.hpp"
#include "divfree/metadata/variable.hpp"

namespace divfree {

/// netCDF's default fill value for floats.
inline constexpr double netcdf_fill = 9.9692099683868690e+36;

/// How the numbers of an array are stored.
struct StoredType {
  NumberType kind = NumberType::float64;
  /// These two are for integers.
  int bits = 0;
  bool is_signed = true;
  /// Whether it is a variable of netCDF, whose default fill values then apply.
  bool is_netcdf = false;
};

/// Which stored numbers mean "no data". They are tested before they are unpacked.
struct MissingValues {
  MissingValues() = default;
  /// From _FillValue or its default, missing_value, valid_range, valid_min and valid_max.
  MissingValues(const Variable& variable, const StoredType& type);

  [[nodiscard]] bool has_range() const { return std::isfinite(lowest) || std::isfinite(highest); }
  [[nodiscard]] bool is_empty() const { return marks.empty() && !has_range(); }
  [[nodiscard]] bool contains(double stored) const {
    return stored < lowest || stored > highest || std::ranges::find(marks, stored) != marks.end();
  }

  std::vector<double> marks;
  /// The valid range.
  double lowest = -HUGE_VAL, highest = HUGE_VAL;
  /// What stands for a missing value once the array holds unpacked floats.
  double fill = netcdf_fill;
};

/// What netCDF stores where nothing was written, unless _FillValue says otherwise.
[[nodiscard]] double default_fill(const StoredType& type);

/// What is added to a negative integer: 2^bits if the variable is marked _Unsigned, and else 0.
[[nodiscard]] double unsigned_range(const Variable& variable, const StoredType& type);

}  // namespace divfree
