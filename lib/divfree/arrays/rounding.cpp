#include "divfree/arrays/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace divfree {
namespace {

/// What undoing a factor and dividing by a power of ten add to a value's error, relative to it.
constexpr double arithmetic = 4 * std::numeric_limits<double>::epsilon();

bool has_digits(double value) { return std::isnormal(value); }

/// Half the distance between the type's numbers near a value.
double storage_error(double value, NumberType type) {
  if (!has_digits(value)) return 0;
  return std::ldexp(precision(type) / 2, std::ilogb(value)) + arithmetic * std::abs(value);
}

/// Values may have been float32 before they were stored as float64.
NumberType narrowest_type(const std::vector<double>& values, NumberType stored) {
  const auto fits_float = [](double value) {
    return !has_digits(value) ||
           (std::abs(value) < std::numeric_limits<float>::max() &&
            std::abs(static_cast<float>(value) - value) <= arithmetic * std::abs(value));
  };
  return std::ranges::all_of(values, fits_float) ? std::min(stored, NumberType::float32) : stored;
}

/// The power of ten that a value's first digit stands for.
int first_place(double value) {
  return static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-7));
}

/// The shortest formats that could have printed some values, as "%.{-last_place}f" and as
/// "%.{digits}g".
struct Format {
  int last_place = std::numeric_limits<double>::max_exponent10;
  int digits = 1;
};

std::optional<Format> find_format(const std::vector<double>& values, NumberType type) {
  // With more digits than these, the type's own rounding would hide the last one.
  const int most_digits = type == NumberType::float64 ? 13 : type == NumberType::float32 ? 6 : 2;
  Format format;
  bool has_any = false;
  for (const double value : values) {
    if (!has_digits(value)) continue;
    has_any = true;
    const auto ends_at = [&](int place) {
      const double unit = std::pow(10.0, place);
      return std::abs(value - std::rint(value / unit) * unit) <= storage_error(value, type);
    };
    const int first = first_place(value);
    while (!ends_at(first - format.digits + 1)) {
      if (++format.digits > most_digits) return std::nullopt;
    }
    format.last_place = std::min(format.last_place, first);
    while (format.last_place > first - format.digits + 1 && !ends_at(format.last_place))
      --format.last_place;
  }
  return has_any ? std::optional(format) : std::nullopt;
}

}  // namespace

std::vector<double> rounding_errors(const NumberArray& array) {
  if (array.type == NumberType::integer) return std::vector<double>(array.values.size());
  std::vector<double> stored = array.values;
  for (double& value : stored) value /= array.factor;
  const NumberType type = narrowest_type(stored, array.type);
  const std::optional<Format> format = find_format(stored, type);
  std::vector<double> errors;
  errors.reserve(stored.size());
  for (const double value : stored) {
    double error = storage_error(value, type);
    if (format) {
      // Either format may be the true one, so the coarser counts.
      int place = format->last_place;
      if (has_digits(value)) place = std::max(place, first_place(value) - format->digits + 1);
      error += std::pow(10.0, place) / 2;
    }
    errors.push_back(error * std::abs(array.factor));
  }
  return errors;
}

}  // namespace divfree
