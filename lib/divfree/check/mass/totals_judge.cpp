#include "divfree/check/mass/totals_judge.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "divfree/check/mass/budget.hpp"

namespace divfree {
namespace {

/// A front that the points do not resolve leaves a larger residual of continuity than this.
constexpr double largest_smooth_residual = 0.025;

/// How far each total of an exact density may be from the first, or else from its true integral.
std::vector<double> sampling_errors(const MeasuredSample& sample, bool is_from_first) {
  const QuadratureError first = is_from_first ? sample[0].density.total_error : QuadratureError{};
  // The estimate and the error itself pass through zero at different times, so the largest counts.
  double with_sign = 0;
  for (const MeasuredFrame& frame : sample)
    with_sign =
        std::max(with_sign, std::abs(frame.density.total_error.with_sign - first.with_sign));
  std::vector<double> errors;
  for (const MeasuredFrame& frame : sample)
    errors.push_back(2 * with_sign + frame.density.total_error.bound + first.bound);
  return errors;
}

}  // namespace

Totals TotalsJudge::target_of(const MeasuredSample& sample, const MeasuredFrame& frame) const {
  if (criteria_.target == MassTarget::reference) return frame.density.reference;
  Totals target = sample[0].density.totals;
  if (criteria_.target == MassTarget::given) target.sum = frame.given_total;
  return target;
}

double TotalsJudge::scale_of(const MeasuredSample& sample, const MeasuredFrame& frame) const {
  const Totals target = target_of(sample, frame);
  const double size = std::abs(target.sum);
  const double scale = size > target.magnitude / 2 ? size : target.magnitude;
  if (scale != 0) return scale;
  return std::max(frame.density.totals.magnitude, std::numeric_limits<double>::min());
}

SteadyDrift TotalsJudge::steady_drift_of(const MeasuredSample& sample, bool is_from_first) const {
  std::vector<double> excesses, scales;
  for (const MeasuredFrame& frame : sample) {
    const Totals right = is_from_first ? sample[0].density.totals : target_of(sample, frame);
    excesses.push_back(frame.density.totals.sum - right.sum);
    scales.push_back(scale_of(sample, frame));
  }
  return find_steady_drift(sample, excesses, scales);
}

bool TotalsJudge::is_closed(const MeasuredSample& sample) const {
  const double duration = std::abs(sample.back().time - sample[0].time);
  return !obstacles_move(sample) && std::ranges::all_of(sample, [&](const MeasuredFrame& frame) {
    const FlowFigures& flow = frame.flow;
    const double rate = flow.gross_outflow + std::abs(flow.outflow) + std::abs(flow.supply);
    return rate * duration <= result_.tolerance * scale_of(sample, frame);
  });
}

void TotalsJudge::judge_drift(std::size_t s) {
  const MeasuredSample& sample = samples_[s];
  const bool is_from_first = criteria_.target == MassTarget::first;
  // A repair can meet any tolerance for the sum itself, and a reference is summed alike.
  const bool is_strict = criteria_.tolerance || criteria_.target == MassTarget::reference ||
                         !criteria_.continuity_decides;
  const std::vector<double> of_sampling =
      is_strict ? std::vector<double>(sample.size()) : sampling_errors(sample, is_from_first);
  const SteadyDrift steady = is_strict ? SteadyDrift{} : steady_drift_of(sample, is_from_first);
  for (std::size_t k = 0; k < sample.size(); ++k) {
    const DensityFigures& now = sample[k].density;
    const double scale = scale_of(sample, sample[k]);
    const double rounding = now.rounding + (is_from_first ? sample[0].density.rounding : 0);
    const Measured drift{std::abs(now.totals.sum - target_of(sample, sample[k]).sum) / scale,
                         (rounding + of_sampling[k]) / scale};
    result_.drift.frames[s][k] = drift;
    // A lone frame always agrees with its own total, which is no reason to pass it.
    if (is_from_first && sample.size() == 1 && !std::isnan(drift.value)) continue;
    Verdict verdict = judge(drift, criteria_.tolerance, criteria_.precision());
    std::optional<Limit> limit = of_sampling[k] > rounding ? Limit::points : Limit::values;
    if (steady.matters && verdict == Verdict::pass && drift.value > result_.tolerance) {
      verdict = Verdict::cannot_judge;
      limit.reset();
    }
    result_.drift.add({s, k}, drift, verdict, limit);
  }
}

void TotalsJudge::judge_budget(std::size_t s) {
  const MeasuredSample& sample = samples_[s];
  const bool is_projected = std::ranges::all_of(
      sample, [&](const MeasuredFrame& frame) { return criteria_.is_balanced(frame.flow); });
  const Budget found = draw_up_budget(
      sample, {.is_projected = is_projected, .is_strict = criteria_.tolerance.has_value()});
  const bool moves = obstacles_move(sample);
  const bool closed = is_closed(sample);
  are_all_closed_ = are_all_closed_ && closed;
  const SteadyDrift steady =
      closed && !criteria_.tolerance ? steady_drift_of(sample, true) : SteadyDrift{};
  // The budget's floor allows for fronts. Where there is none, the drift's narrower one holds.
  const bool has_no_front =
      steady.is_straight && std::ranges::all_of(result_.residual.frames[s], [](Measured m) {
        return m.value <= largest_smooth_residual;
      });
  const std::vector<double> of_sampling = sampling_errors(sample, true);
  bool has_outrun_frames = false;
  for (std::size_t k = 0; k < sample.size(); ++k) {
    const MeasuredFrame& now = sample[k];
    const double scale = scale_of(sample, now);
    Measured budget{found.unexplained[k] / scale, found.floors[k].total() / scale};
    if (steady.matters && steady.fits_balances && has_no_front) {
      budget.floor =
          std::min(budget.floor, (of_sampling[k] + found.floors[k][Limit::values]) / scale);
    }
    const double dilution = found.variation > 0 ? std::max(1.0, scale / found.variation) : 1;
    Verdict verdict = judge(budget, criteria_.tolerance, criteria_.precision(), dilution);
    std::optional<Limit> limit = found.floors[k].largest();

    // Once the pattern outruns the frames, a flux as large as any that was seen may have crossed
    // an open side unseen, in either direction.
    has_outrun_frames = has_outrun_frames || outruns_frames(now.flow);
    const double unseen = 2 * found.gross_outflow * (now.time - sample[0].time) / scale;
    const bool may_be_unseen =
        has_outrun_frames && verdict == Verdict::violation && budget.value <= budget.floor + unseen;
    const bool may_leak =
        steady.matters && verdict == Verdict::pass && budget.value > result_.tolerance;
    if (may_be_unseen || moves || may_leak) {
      verdict = Verdict::cannot_judge;
      limit.reset();
    }
    result_.budget.add({s, k}, budget, verdict, limit);
  }
}

void TotalsJudge::explain_steady_drift() {
  for (const MassFinding* finding : {&result_.drift, &result_.budget}) {
    if (!finding->decides() || finding->verdict != Verdict::cannot_judge || finding->limit)
      continue;
    const MeasuredSample& sample = samples_[finding->worst_frame.value().sample];
    const bool is_budget = finding == &result_.budget;
    const SteadyDrift steady = steady_drift_of(sample, is_budget);
    if (!steady.matters || (is_budget && !is_closed(sample))) continue;
    result_.notes.push_back({steady.explain_doubt(), finding->worst_frame});
    return;
  }
}

}  // namespace divfree
