#include "divfree/check/mass/targets.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/base/error.hpp"

namespace divfree {

std::vector<double> budget_targets(std::span<const double> times,
                                   std::span<const BudgetEntry> frames) {
  std::vector<double> targets{frames[0].total};
  double mass = frames[0].balanced_mass;
  double outflow = frames[0].outflow;
  for (std::size_t k = 1; k < frames.size(); ++k) {
    const BudgetEntry& now = frames[k];
    if (now.obstacle_checksum != frames[0].obstacle_checksum) {
      refuse(
          "the mask or solid moves, and the budget knows only the flux through sides at rest. Give "
          "{} the totals",
          Option{"mass"});
    }
    // The trapezoid rule is solved for the mass that the repair adds to this frame.
    const double half_step = (times[k] - times[k - 1]) / 2;
    const double effect = now.balanced_slope + half_step * now.outflow_slope;
    if (effect <= 0) {
      refuse(
          "the budget cannot be met at time {:g}: mass that is added there draws in more than "
          "itself within half a time step, or lands in no balance. Save frames more often, or give "
          "{} the totals",
          times[k], Option{"mass"});
    }
    const double added = (mass - half_step * (outflow + now.outflow) - now.balanced_mass) / effect;
    const double next_outflow = now.outflow + added * now.outflow_slope;
    mass -= half_step * (std::exchange(outflow, next_outflow) + next_outflow);
    // Without a flow this is the first total to the last digit.
    targets.push_back(mass + (now.total - now.balanced_mass) + added * (1 - now.balanced_slope));
  }
  return targets;
}

BudgetEntry TargetSearch::measure(std::size_t frame, const FlowFrame& values,
                                  const MassMeter& meter, const Slab& volumes) const {
  BudgetEntry entry = meter.measure_budget(*values.density, values.flow);
  // A value that is not finite is left for the repair to report.
  if (values.flow == nullptr || is_settled_ || !std::isfinite(entry.total)) return entry;

  const auto make_slab = [&] { return Slab(volumes.comm(), volumes.shape()); };
  Slab ones = make_slab();
  ones.fill(1);
  MassGoal goal{.total = entry.total, .method = goal_.method};
  if (passes_ > 0) {
    // A target on the way may lie beyond the bounds, though the last one does not.
    const double volume = integrate(ones, volumes).sum;
    goal.bounds = goal_.bounds;
    goal.total =
        std::min(std::max(targets_.at(frame), goal.bounds.low * volume), goal.bounds.high * volume);
  }
  Slab repaired = make_slab();
  MassDerivatives derivatives{make_slab(), make_slab(), make_slab()};
  enforce_mass(*values.density, volumes, goal, repaired, &derivatives);
  const BudgetEntry tried = meter.measure_budget(repaired, values.flow);

  // The budget is linear in the density, so that of the repair's direction gives the slopes.
  BudgetEntry direction = meter.measure_budget(derivatives.by_mu, values.flow);
  if (direction.total == 0) direction = meter.measure_budget(ones, values.flow);
  entry.balanced_slope = direction.balanced_mass / direction.total;
  if (flow_kind_ == FlowKind::velocity) entry.outflow_slope = direction.outflow / direction.total;
  const double added = tried.total - entry.total;
  entry.balanced_mass = tried.balanced_mass - added * entry.balanced_slope;
  entry.outflow = tried.outflow - added * entry.outflow_slope;
  entry.magnitude = std::max(entry.magnitude, tried.magnitude);
  return entry;
}

void TargetSearch::improve(std::span<const double> times, std::span<const BudgetEntry> frames) {
  constexpr int most_passes = 30;
  constexpr double negligible_step = 1e-11;
  const std::vector<double> tried = std::exchange(targets_, budget_targets(times, frames));
  ++passes_;
  const bool has_bounds = std::isfinite(goal_.bounds.low) || std::isfinite(goal_.bounds.high);
  const auto is_finite = [](double target) { return std::isfinite(target); };
  const double size = std::ranges::max(frames, {}, &BudgetEntry::magnitude).magnitude;
  const auto is_close = [&](double a, double b) {
    return std::abs(a - b) <= negligible_step * size;
  };
  is_settled_ = flow_kind_ == FlowKind::none || !has_bounds ||
                !std::ranges::all_of(targets_, is_finite) ||
                std::ranges::equal(targets_, tried, is_close);
  if (!is_settled_ && passes_ == most_passes) {
    refuse(
        "no totals were found that obey the budget within the bounds. Widen {} and {}, save frames "
        "more often, or give {} the totals",
        Option{"min"}, Option{"max"}, Option{"mass"});
  }
}

}  // namespace divfree
