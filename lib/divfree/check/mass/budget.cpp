#include "divfree/check/mass/budget.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/check/mass/time_integral.hpp"

namespace divfree {
namespace {

/// The running integral over time of a figure of the flow.
template <class Figure>
RunningIntegral accumulate(const MeasuredSample& sample, const Figure& figure) {
  std::vector<double> times;
  std::vector<double> values;
  for (const MeasuredFrame& frame : sample) {
    times.push_back(frame.time);
    values.push_back(figure(frame.flow));
  }
  return integrate_in_time(times, values);
}

double loss_rate(const FlowFigures& flow) { return flow.outflow - flow.supply; }

/// `time_errors` are those of the integral of the loss.
std::vector<FloorParts> find_floors(const MeasuredSample& sample,
                                    const std::vector<double>& time_errors, bool has_quadrature) {
  const MeasuredFrame& first = sample[0];
  std::vector<FloorParts> floors(1);
  floors[0][Limit::values] = 2 * first.density.rounding;
  FloorParts of_outflow;
  double of_stretching = 0;
  const bool has_ghosts = std::ranges::any_of(
      sample, [](const MeasuredFrame& frame) { return frame.flow.of_ghosts > 0; });
  // A wrong time moves mass from one step to the next, by as much as their rates differ.
  double rate_changes = std::abs(loss_rate(first.flow));
  for (std::size_t k = 1; k < sample.size(); ++k) {
    const FlowFigures& before = sample[k - 1].flow;
    const FlowFigures& now = sample[k].flow;
    const double step = sample[k].time - sample[k - 1].time;
    of_outflow.add(step / 2, before.outflow_errors);
    of_outflow.add(step / 2, now.outflow_errors);
    if (has_ghosts)
      of_outflow[Limit::points] += step * (before.ghost_outflow + now.ghost_outflow) / 2;
    rate_changes += std::abs(loss_rate(now) - loss_rate(before));
    // The estimate and the error itself pass through zero at different times, so the largest so
    // far counts.
    of_stretching = std::max(of_stretching, std::abs(now.quadrature_error.with_sign -
                                                     first.flow.quadrature_error.with_sign));
    FloorParts& floor = floors.emplace_back(of_outflow);
    floor[Limit::frames] += time_errors[k];
    floor[Limit::values] += sample[k].density.rounding + first.density.rounding;
    floor[Limit::times] += now.time_rounding * (rate_changes + std::abs(loss_rate(now)));
    if (!has_quadrature) continue;
    floor[Limit::points] +=
        2 * of_stretching + now.quadrature_error.bound + first.flow.quadrature_error.bound;
  }
  return floors;
}

}  // namespace

Budget draw_up_budget(const MeasuredSample& sample, const BudgetRules& rules) {
  const RunningIntegral lost = accumulate(sample, loss_rate);
  const RunningIntegral spurious =
      accumulate(sample, [](const FlowFigures& flow) { return flow.spurious_outflow; });
  const RunningIntegral imbalance =
      accumulate(sample, [](const FlowFigures& flow) { return flow.net_imbalance; });
  Budget budget;
  double largest_change = 0;
  for (std::size_t k = 0; k < sample.size(); ++k) {
    const FlowFigures& now = sample[k].flow;
    const double change = now.balanced_mass - sample[0].flow.balanced_mass;
    // Each of these readings is right for some exact data, so the one that explains most counts.
    double unexplained = std::min(std::abs(change + lost.values[k]),
                                  std::abs(change + lost.values[k] - spurious.values[k]));
    if (rules.is_projected) unexplained = std::min(unexplained, std::abs(imbalance.values[k]));
    budget.unexplained.push_back(unexplained);
    budget.variation = std::max(budget.variation, now.pattern_mass);
    budget.gross_outflow = std::max(budget.gross_outflow, now.gross_outflow);
    largest_change = std::max(largest_change, std::abs(change));
  }
  if (budget.variation > 0) budget.variation = std::max(budget.variation, largest_change);
  budget.floors = find_floors(sample, lost.errors, budget.gross_outflow > 0 || !rules.is_strict);
  return budget;
}

}  // namespace divfree
