#include "divfree/programs/pde/figures.hpp"

namespace divfree::pde {

Figures::Figures(const Problem& problem)
    : components(problem.components()), residuals(problem.equations.size()) {
  for (const Statement& equation : problem.equations)
    slopes.emplace_back(equation.unknowns().size());
}

Figures::Figures(const Problem& problem, std::span<const double> packed) : Figures(problem) {
  auto next = packed.begin();
  for_each_number([&](double& number) { number = *next++; });
}

std::vector<double> Figures::pack() {
  std::vector<double> packed;
  for_each_number([&](double& number) { packed.push_back(number); });
  return packed;
}

void Figures::for_each_number(const std::function<void(double&)>& visit) {
  const auto each = [&](auto&... numbers) { (visit(numbers), ...); };
  each(bad_values, step, lengths[0], lengths[1], lengths[2], blank_region.value);
  std::ranges::for_each(blank_region.place, visit);
  for (auto& [values, targets, misfits] : components) {
    each(values.low, values.high, targets.low, targets.high);
    for (auto& [weight, rms, largest, floor] : misfits) each(weight, rms, largest, floor);
  }
  for (auto& [coverage, residual, largest, floor, terms, transport, waves, change, drive] :
       residuals)
    each(coverage, residual, largest, floor, terms, transport, waves, change, drive);
  for (std::vector<double>& equation : slopes) std::ranges::for_each(equation, visit);
}

}  // namespace divfree::pde
