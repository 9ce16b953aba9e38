#include "divfree/check/mass/residual_judge.hpp"

#include <algorithm>
#include <cmath>

namespace divfree {
namespace {

/// The root mean square of the size of the equation's terms over a sample.
double typical_term_size(const MeasuredSample& sample) {
  double typical = 0;
  for (const MeasuredFrame& frame : sample) {
    if (std::isfinite(frame.flow.term_size))
      typical = std::hypot(typical, frame.flow.term_size / std::sqrt(sample.size()));
  }
  return typical;
}

SlowFault slow_fault_of(const MeasuredSample& sample) {
  std::vector<SlowFrame> frames;
  for (const MeasuredFrame& frame : sample) frames.push_back({frame.time, &frame.slow});
  SlowFault fault = find_slow_fault(frames);
  const bool is_too_fast = std::ranges::any_of(sample, outruns_frames, &MeasuredFrame::flow);
  return is_too_fast || obstacles_move(sample) ? SlowFault{} : fault;
}

/// Whether more or less leaves by the sides than a steady flow can account for.
bool leaks(const FlowFigures& flow) {
  return std::abs(flow.outflow - flow.supply) > flow.net_outflow_floor;
}

}  // namespace

void ResidualJudge::judge_residual(std::size_t s) {
  const MeasuredSample& sample = samples_[s];
  const double precision = std::max(criteria_.precision(), criteria_.precisions.flow);
  const double typical = criteria_.has_density ? typical_term_size(sample) : 0;
  const bool moves = obstacles_move(sample);
  const SlowFault slow = slow_fault_of(sample);
  for (std::size_t k = 0; k < sample.size(); ++k) {
    const FlowFigures& now = sample[k].flow;
    // The terms of a wave pass through zero, and such a frame is measured by the typical ones.
    const double share = now.term_size < typical ? now.term_size / typical : 1;
    const double of_offset = now.floor[Limit::offset];
    const double floor =
        with_higher_terms(share * (now.floor.total() - of_offset)) + share * of_offset;
    // The squares add, so that the rim excuses nothing elsewhere.
    const Measured residual{share * now.residual, std::hypot(floor, share * now.of_ghosts)};
    Verdict verdict = judge(residual, criteria_.tolerance, precision, now.dilution);
    std::optional<Limit> limit = now.floor.largest();
    if (criteria_.is_balanced(now)) {
      // A projected flow passes, however small its terms or rough its values may be.
      verdict = Verdict::pass;
    } else if (now.is_unmatchable && !criteria_.tolerance) {
      verdict = Verdict::pass;
      has_unmatchable_part_ = true;
    } else if (!criteria_.has_density || now.is_lone_frame) {
      const Verdict by_floor = verdict;
      verdict = judge_steady(now, by_floor, moves);
      if (verdict != by_floor) limit.reset();
    } else if (outruns_frames(now) && !std::isnan(residual.value)) {
      result_.excess_travel = std::max(result_.excess_travel.value_or(0), now.travel);
      verdict = Verdict::cannot_judge;
      limit.reset();
    } else if (moves && verdict == Verdict::violation) {
      verdict = Verdict::cannot_judge;
      limit.reset();
    } else if (slow.verdict > verdict &&
               residual.value > criteria_.tolerance.value_or(default_tolerance(precision))) {
      if (slow_fault_.is_better_than(slow)) slow_fault_ = slow;
      verdict = slow.verdict;
      limit.reset();
    }
    if (verdict == Verdict::cannot_judge && share * now.of_ghosts > floor) limit.reset();
    has_ghosts_ = has_ghosts_ || (verdict == Verdict::cannot_judge && now.of_ghosts > 0);
    const Verdict at_walls = judge_walls(now, precision);
    if (at_walls > verdict) {
      result_.residual.add({s, k}, now.wall_crossing, at_walls, std::nullopt);
    } else {
      result_.residual.add({s, k}, residual, verdict, limit);
    }
  }
}

Verdict ResidualJudge::judge_steady(const FlowFigures& flow, Verdict by_floor, bool moves) const {
  // The scheme defines a divergence exactly, so a tolerance for it can be met on any grid.
  if (criteria_.tolerance) return by_floor == Verdict::pass ? by_floor : Verdict::violation;
  const Verdict verdict = !moves && leaks(flow) ? Verdict::violation : by_floor;
  // The density of a lone frame may be changing just as its flow asks.
  const bool is_in_doubt = flow.is_lone_frame && !std::isnan(flow.residual);
  return is_in_doubt ? std::min(verdict, Verdict::cannot_judge) : verdict;
}

Verdict ResidualJudge::judge_walls(const FlowFigures& flow, double precision) const {
  if (!std::isfinite(flow.wall_crossing.value)) return Verdict::pass;  // The residual shows it.
  const Verdict verdict = judge(flow.wall_crossing, criteria_.tolerance, precision);
  return criteria_.tolerance && verdict != Verdict::pass ? Verdict::violation : verdict;
}

void ResidualJudge::explain_walls(FramePosition at) {
  const FlowFigures& flow = samples_[at.sample][at.frame].flow;
  if (judge_walls(flow, criteria_.precision()) == Verdict::pass) return;
  result_.notes.push_back(
      {fmt::format("the flow crosses the walls at {:.2g} of its largest speed, on average. A "
                   "projection closes them. If a side is no wall, change {}",
                   flow.wall_crossing.value, Option{"bc"}),
       at});
}

void ResidualJudge::explain_violation(FramePosition at) {
  const FlowFigures& flow = samples_[at.sample][at.frame].flow;
  std::vector<MassNote>& notes = result_.notes;
  if (flow.density_noise > 0)
    notes.push_back({explain_noise("the density", flow.density_noise), at});
  if (flow.flow_noise > 0) notes.push_back({explain_noise("the flow", flow.flow_noise), at});
  if (result_.residual.worst.value > result_.residual.worst.floor) return;
  if (std::isnan(result_.residual.worst.value) || slow_fault_.verdict == Verdict::violation) return;
  if (leaks(flow)) {
    notes.push_back({fmt::format("the residual is within its floor, but it adds up to a net "
                                 "outflow of {:.3g}, where an exact flow could have {:.3g}",
                                 flow.outflow - flow.supply, flow.net_outflow_floor),
                     at});
    return;
  }
  notes.push_back({fmt::format("the residual is over {}, though within its floor, so sampling an "
                               "exact flow could explain it. A projection removes it",
                               Option{"tol"}),
                   at});
}

void ResidualJudge::explain_verdict() {
  std::vector<MassNote>& notes = result_.notes;
  if (result_.excess_travel) {
    notes.push_back(
        {fmt::format("between frames, the flow carries the density's pattern {:.2g} times its own "
                     "length scale. Save frames more often to judge continuity",
                     *result_.excess_travel)});
  }
  if (result_.residual.decides() && slow_fault_.verdict != Verdict::pass &&
      slow_fault_.verdict == result_.residual.verdict)
    notes.push_back({slow_fault_.note});
  if (result_.residual.decides() && result_.residual.verdict == Verdict::cannot_judge &&
      has_ghosts_) {
    notes.push_back(
        {"the residual stands out in two layers at the open sides. A solver whose ghost cells "
         "copy their neighbours does that, and so do wrong values there. Crop those layers to "
         "judge the rest"});
  }
}

void ResidualJudge::explain_worst_frame() {
  const MassFinding& residual = result_.residual;
  if (!residual.worst_frame) return;
  explain_walls(*residual.worst_frame);
  const auto [s, k] = *residual.worst_frame;
  if (residual.decides() && residual.verdict != Verdict::pass &&
      samples_[s][k].flow.is_lone_frame) {
    result_.notes.push_back(
        {fmt::format("one frame does not show how the density changes, so the residual is that of "
                     "a steady flow. If the flow is steady, {} requires it to balance. If not, "
                     "give more frames, or leave the flow out to check the total alone",
                     Option{"tol"})});
  }
  if (residual.decides() && residual.verdict == Verdict::violation)
    explain_violation(*residual.worst_frame);
}

}  // namespace divfree
