// From the stored coordinates along one axis to an Axis.

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"
#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

/// How far arithmetic may have moved rising coordinates from equal steps. It is always a small part
/// of a step, so that a grid that is really stretched is not taken for uniform.
double arithmetic_tolerance(const NumberArray& array) {
  if (array.type == NumberType::integer) return 0;
  const std::vector<double>& x = array.values;
  const auto count = static_cast<double>(x.size());
  const double step = (x.back() - x.front()) / (count - 1);
  const auto rounding = [&](NumberType type) {
    return 2 * precision(type) * std::max(std::abs(x.front()), std::abs(x.back()));
  };
  // Values may have been float32 before they were stored as float64, and may be sums of steps,
  // whose roundings add up. Neither is certain, so each may explain only a tiny deviation.
  const auto fits_float = [&](double v) {
    return std::abs(static_cast<float>(v / array.factor) * array.factor - v) <=
           rounding(NumberType::float64);
  };
  const NumberType type =
      std::ranges::all_of(x, fits_float) ? std::min(array.type, NumberType::float32) : array.type;
  return std::max(std::min(rounding(array.type), step / 20),
                  std::min(count * rounding(type) / 4, step / 1000));
}

}  // namespace

Axis axis_from_coordinates(char letter, Index points, bool may_be_edges, NumberArray coordinates,
                           bool& is_descending) {
  std::vector<double>& x = coordinates.values;
  const bool is_line = coordinates.is_line() || reduce_to_line(coordinates);
  if (!is_line || !(std::ssize(x) == points || (may_be_edges && std::ssize(x) == points + 1))) {
    refuse(
        "{}: '{}' has shape ({}), which disagrees with the {} points along {}. Give one coordinate "
        "for each point{}, in x, y, z order",
        Option{"coords"}, coordinates.name, fmt::join(coordinates.shape, ", "), points, letter,
        may_be_edges ? " or cell edge" : "");
  }
  is_descending = x.back() < x.front();
  for (std::size_t i = 1; i < x.size(); ++i) {
    if (std::isfinite(x[i] - x[i - 1]) && (is_descending ? x[i] < x[i - 1] : x[i] > x[i - 1]))
      continue;
    refuse(
        "{}: '{}' is not monotonic: entry {} is {} after {}. Give finite coordinates that strictly "
        "rise or fall",
        Option{"coords"}, coordinates.name, i, x[i], x[i - 1]);
  }
  if (is_descending) std::ranges::reverse(x);
  const auto make = std::ssize(x) == points ? Axis::from_points : Axis::from_edges;
  Axis axis = make(letter - 'x', x, arithmetic_tolerance(coordinates));
  if (axis.is_uniform()) return axis;
  const std::optional<std::vector<double>> line = unrounded_line(coordinates);
  if (!line) return axis;
  axis = make(letter - 'x', *line, HUGE_VAL);
  for (std::size_t i = 0; i < x.size(); ++i)
    axis.rounding = std::max(axis.rounding, std::abs(x[i] - (*line)[i]));
  return axis;
}

}  // namespace divfree::resolving
