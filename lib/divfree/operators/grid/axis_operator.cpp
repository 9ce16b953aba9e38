#include "divfree/operators/grid/axis_operator.hpp"

#include <algorithm>
#include <utility>

namespace divfree {

std::vector<double> AxisOperator::inverse_row_widths() const {
  std::vector<double> inverse = integral().row_sums();
  for (double& width : inverse) width = 1 / width;
  return inverse;
}

std::vector<std::vector<double>> AxisOperator::stiffness_null_space() const {
  std::vector<std::vector<double>> basis;
  if (has_constant_mode) basis.emplace_back(rows(), 1);
  if (!checkerboard.empty()) basis.push_back(checkerboard);
  return basis;
}

Stencil AxisOperator::inverse_weights(bool normal) const {
  std::vector<double> inverse = normal ? normal_weights : tangential_weights;
  for (double& weight : inverse) weight = 1 / weight;
  return Stencil::diagonal(inverse);
}

Stencil AxisOperator::free_inverse_weights(bool normal) const {
  const std::vector<double>& weights = normal ? normal_weights : tangential_weights;
  Stencil keep = Stencil::identity(std::ssize(weights));
  for (const int end : {0, 1}) {
    const End& side = ends.at(end);
    if (!side.holds(normal)) continue;
    const Stencil held = normal ? side.value : end_entry(std::ssize(weights), end);
    keep = keep + (least_lift(held, weights) * held).scaled(-1);
  }
  return keep * inverse_weights(normal);
}

Stencil AxisOperator::stiffness() const {
  return difference * free_inverse_weights(true) * difference.transposed();
}

Stencil AxisOperator::mass() const {
  return area * free_inverse_weights(false) * area.transposed();
}

bool any_spectral(std::span<const AxisOperator> axes) {
  return std::ranges::any_of(axes, &AxisOperator::spectral);
}

std::vector<std::vector<std::vector<double>>> null_vector_factors(
    std::span<const AxisOperator> axes) {
  std::vector<std::vector<std::vector<double>>> choices(1);
  for (const AxisOperator& axis : axes) {
    const auto shorter = std::exchange(choices, {});
    for (const auto& choice : shorter) {
      for (const auto& vector : axis.stiffness_null_space())
        choices.emplace_back(choice).push_back(vector);
    }
  }
  return choices;
}

Stencil end_entry(Index size, int end) { return {1, size, {{0, end == 0 ? 0 : size - 1, 1}}}; }

Stencil least_lift(const Stencil& functional, const std::vector<double>& weights) {
  double gain = 0;
  for (const auto& [row, i, value] : functional.entries()) gain += value * value / weights[i];
  std::vector<Stencil::Entry> lift;
  for (const auto& [row, i, value] : functional.entries()) {
    lift.push_back({i, 0, value / weights[i] / gain});
  }
  return {functional.columns(), 1, std::move(lift)};
}

std::vector<double> alternating(Index size) {
  std::vector<double> signs(size);
  for (Index i = 0; i < size; ++i) signs[i] = i % 2 == 0 ? 1 : -1;
  return signs;
}

}  // namespace divfree
