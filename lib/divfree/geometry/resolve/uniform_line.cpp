// Whether coordinates are equally spaced but for their rounding.

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "divfree/arrays/rounding.hpp"
#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

double mean_step(std::span<const double> x) {
  return (x.back() - x.front()) / static_cast<double>(x.size() - 1);
}

/// How far each value lies above the line through the first and the last.
std::vector<double> deviations(std::span<const double> x) {
  const double step = mean_step(x);
  std::vector<double> result(x.size());
  for (std::size_t i = 0; i < x.size(); ++i)
    result[i] = x[i] - x.front() - static_cast<double>(i) * step;
  return result;
}

/// The heights at index 0 from which a line of some slope passes within every value's error.
struct Window {
  double low = -HUGE_VAL, high = HUGE_VAL;
  /// The values that set those limits.
  std::size_t low_index = 0, high_index = 0;

  Window(const std::vector<double>& values, const std::vector<double>& errors, double slope) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double height = values[i] - slope * static_cast<double>(i);
      if (height - errors[i] > low) std::tie(low, low_index) = std::pair(height - errors[i], i);
      if (height + errors[i] < high) std::tie(high, high_index) = std::pair(height + errors[i], i);
    }
  }
  [[nodiscard]] bool is_open() const { return low <= high; }
};

/// The slope with the widest window. The width is concave in the slope, so bisection finds it.
double best_slope(const std::vector<double>& values, const std::vector<double>& errors) {
  double most = (errors.front() + errors.back()) / static_cast<double>(values.size() - 1);
  double least = -most;
  for (int halving = 0; halving < 50; ++halving) {
    const double slope = (least + most) / 2;
    const Window window(values, errors, slope);
    (window.low_index > window.high_index ? least : most) = slope;
  }
  return (least + most) / 2;
}

/// The errors of printing and storing, and those of arithmetic if that may have been in float32.
std::vector<double> allowed_errors(const NumberArray& array) {
  const std::vector<double>& x = array.values;
  std::vector<double> errors = rounding_errors(array);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double nearest = static_cast<float>(x[i] / array.factor) * array.factor;
    if (!(std::abs(nearest - x[i]) <= errors[i])) return errors;
  }
  const double largest = std::max(std::abs(x.front()), std::abs(x.back()));
  for (double& error : errors)
    error += std::min(precision(NumberType::float32) * largest, mean_step(x) / 1000);
  return errors;
}

/// Short exact numbers look rounded too. So rounding may explain much of a step only if there are
/// enough values to test it, and if more is amiss than one step at an end, as in 5, 15, ..., 95,
/// 106.
bool is_believable(std::span<const double> x, double error) {
  const double step = mean_step(x);
  if (error < step / 100) return true;
  const auto is_even = [&](std::span<const double> part) {
    return largest_magnitude(deviations(part)) < 1e-6 * step;
  };
  return error < step / 4 && x.size() >= 8 && !is_even(x.subspan(1)) &&
         !is_even(x.first(x.size() - 1));
}

}  // namespace

std::optional<std::vector<double>> unrounded_line(const NumberArray& coordinates) {
  const std::vector<double>& x = coordinates.values;
  if (coordinates.type == NumberType::integer) return std::nullopt;
  std::vector<double> errors = allowed_errors(coordinates);
  if (x.size() > 2 && !is_believable(x, std::ranges::max(errors))) {
    // After 0.996, an end at 1.000 might have three digits, but it surely has three decimals.
    const double inner = std::ranges::max(std::span(errors).subspan(1, x.size() - 2));
    for (double& error : errors) error = std::min(error, inner);
  }
  if (!is_believable(x, std::ranges::max(errors))) return std::nullopt;
  // The two ends are often exact, so the line through them is the first choice.
  const std::vector<double> rest = deviations(x);
  const double slope = Window(rest, errors, 0).is_open() ? 0 : best_slope(rest, errors);
  const Window window(rest, errors, slope);
  if (!window.is_open()) return std::nullopt;
  const double first = x.front() + std::clamp(0.0, window.low, window.high);
  const double step = mean_step(x) + slope;
  std::vector<double> line(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) line[i] = first + static_cast<double>(i) * step;
  return line;
}

}  // namespace divfree::resolving
