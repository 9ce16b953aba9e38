#include "divfree/check/mass/judgement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "divfree/check/mass/budget.hpp"
#include "divfree/check/mass/steady_drift.hpp"
#include "divfree/check/wind_note.hpp"

namespace divfree {
namespace {

/// Frames cannot follow a pattern that moves by more than its own length scale between them.
constexpr double greatest_travel = 1;
/// A front that the points do not resolve leaves a larger residual of continuity than this.
constexpr double largest_smooth_residual = 0.025;

MassFinding empty_finding(std::span<const MeasuredSample> samples) {
  MassFinding finding;
  for (const MeasuredSample& sample : samples)
    finding.frames.emplace_back(sample.size(), Measured{NAN, NAN});
  return finding;
}

void add(MassFinding& finding, FramePosition position, const Measured& measured, Verdict verdict,
         std::optional<Limit> limit) {
  finding.frames[position.sample][position.frame] = measured;
  const bool is_worse = verdict > finding.verdict ||
                        (verdict == finding.verdict && measured.value > finding.worst.value);
  if (finding.worst_frame && !is_worse) return;
  finding.worst_frame = position;
  finding.worst = measured;
  finding.verdict = verdict;
  finding.limit = limit;
}

bool obstacles_move(const MeasuredSample& sample) {
  return std::ranges::any_of(sample, [&](const MeasuredFrame& frame) {
    return frame.flow.obstacle_checksum != sample[0].flow.obstacle_checksum;
  });
}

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
  const bool outruns_frames = std::ranges::any_of(
      sample, [](const MeasuredFrame& frame) { return frame.flow.travel > greatest_travel; });
  return outruns_frames || obstacles_move(sample) ? SlowFault{} : fault;
}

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

/// Takes the samples one by one, and then concludes.
class Judge {
public:
  Judge(std::span<const MeasuredSample> samples, const MassCriteria& criteria)
      : samples_(samples),
        criteria_(criteria),
        precision_(criteria.has_density ? criteria.precisions.density : criteria.precisions.flow) {
    result_.tolerance = criteria.tolerance.value_or(default_tolerance(precision_));
    result_.drift = result_.budget = result_.residual = empty_finding(samples);
  }

  MassJudgement judge_all() && {
    for (std::size_t s = 0; s < samples_.size(); ++s) {
      if (criteria_.has_density) {
        judge_drift(s);
        find_bad_values(s);
      }
      if (!criteria_.has_flow) continue;
      judge_residual(s);
      if (criteria_.has_density && samples_[s].size() > 1) judge_budget(s);
      find_extremes_of_flow(s);
    }
    conclude();
    return std::move(result_);
  }

private:
  [[nodiscard]] Totals target_of(const MeasuredSample& sample, const MeasuredFrame& frame) const {
    if (criteria_.target == MassTarget::reference) return frame.density.reference;
    Totals target = sample[0].density.totals;
    if (criteria_.target == MassTarget::given) target.sum = frame.given_total;
    return target;
  }

  /// What errors of the total are relative to. A field of both signs may have no total to speak of,
  /// and ∫ |ρ| then serves instead.
  [[nodiscard]] double scale_of(const MeasuredSample& sample, const MeasuredFrame& frame) const {
    const Totals target = target_of(sample, frame);
    const double size = std::abs(target.sum);
    const double scale = size > target.magnitude / 2 ? size : target.magnitude;
    if (scale != 0) return scale;
    return std::max(frame.density.totals.magnitude, std::numeric_limits<double>::min());
  }

  /// The trend of the totals about their targets, or else about the first of them.
  [[nodiscard]] SteadyDrift steady_drift_of(const MeasuredSample& sample,
                                            bool is_from_first) const {
    std::vector<double> excesses, scales;
    for (const MeasuredFrame& frame : sample) {
      const Totals right = is_from_first ? sample[0].density.totals : target_of(sample, frame);
      excesses.push_back(frame.density.totals.sum - right.sum);
      scales.push_back(scale_of(sample, frame));
    }
    return find_steady_drift(sample, excesses, scales);
  }

  /// Whether the sides and the source move too little mass to matter.
  [[nodiscard]] bool is_closed(const MeasuredSample& sample) const {
    const double duration = std::abs(sample.back().time - sample[0].time);
    return !obstacles_move(sample) && std::ranges::all_of(sample, [&](const MeasuredFrame& frame) {
      const FlowFigures& flow = frame.flow;
      const double rate = flow.gross_outflow + std::abs(flow.outflow) + std::abs(flow.supply);
      return rate * duration <= result_.tolerance * scale_of(sample, frame);
    });
  }

  void judge_drift(std::size_t s) {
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
      Verdict verdict = judge(drift, criteria_.tolerance, precision_);
      std::optional<Limit> limit = of_sampling[k] > rounding ? Limit::points : Limit::values;
      if (steady.matters && verdict == Verdict::pass && drift.value > result_.tolerance) {
        verdict = Verdict::cannot_judge;
        limit.reset();
      }
      add(result_.drift, {s, k}, drift, verdict, limit);
    }
  }

  void judge_budget(std::size_t s) {
    const MeasuredSample& sample = samples_[s];
    const bool is_projected = std::ranges::all_of(
        sample, [&](const MeasuredFrame& frame) { return is_balanced(frame.flow); });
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
      Verdict verdict = judge(budget, criteria_.tolerance, precision_, dilution);
      std::optional<Limit> limit = found.floors[k].largest();

      // Once the pattern outruns the frames, a flux as large as any that was seen may have crossed
      // an open side unseen, in either direction.
      has_outrun_frames = has_outrun_frames || now.flow.travel > greatest_travel;
      const double unseen = 2 * found.gross_outflow * (now.time - sample[0].time) / scale;
      const bool may_be_unseen = has_outrun_frames && verdict == Verdict::violation &&
                                 budget.value <= budget.floor + unseen;
      const bool may_leak =
          steady.matters && verdict == Verdict::pass && budget.value > result_.tolerance;
      if (may_be_unseen || moves || may_leak) {
        verdict = Verdict::cannot_judge;
        limit.reset();
      }
      add(result_.budget, {s, k}, budget, verdict, limit);
    }
  }

  /// Whether the relative divergence is no more than a projection leaves: its solver's tolerance,
  /// or a few roundings of a type that is no coarser than float32.
  [[nodiscard]] bool is_balanced(const FlowFigures& flow) const {
    const double rounding = std::min(4 * criteria_.precisions.flow, 1e-6);
    // The solver's tolerance was relative to its input, which may have been the larger.
    const double unsolved = 10 * criteria_.solver_tolerance;
    return flow.divergence.value <=
           std::min(criteria_.tolerance.value_or(INFINITY), std::max(unsolved, rounding));
  }

  void judge_residual(std::size_t s) {
    const MeasuredSample& sample = samples_[s];
    const double precision = std::max(precision_, criteria_.precisions.flow);
    const double typical = criteria_.has_density ? typical_term_size(sample) : 0;
    const bool moves = criteria_.has_density && obstacles_move(sample);
    obstacles_move_ = obstacles_move_ || moves;
    const SlowFault slow = slow_fault_of(sample);
    for (std::size_t k = 0; k < sample.size(); ++k) {
      const FlowFigures& now = sample[k].flow;
      // A lone frame of a density has no rate, so only a steady flow of mass can be told.
      if (!now.has_residual && !is_balanced(now)) continue;
      // The terms of a wave pass through zero, and such a frame is measured by the typical ones.
      const double share = now.term_size < typical ? now.term_size / typical : 1;
      const double of_offset = now.floor[Limit::offset];
      const double floor =
          with_higher_terms(share * (now.floor.total() - of_offset)) + share * of_offset;
      // The squares add, so that the rim excuses nothing elsewhere.
      const Measured residual{share * now.residual, std::hypot(floor, share * now.of_ghosts)};
      Verdict verdict = judge(residual, criteria_.tolerance, precision, now.dilution);
      std::optional<Limit> limit = now.floor.largest();
      if (!is_balanced(now) && now.is_unmatchable && criteria_.was_projected &&
          !criteria_.tolerance) {
        verdict = Verdict::pass;
        has_unmatchable_part_ = true;
      } else if (is_balanced(now)) {
        // A projected flow passes, however small its terms or rough its values may be.
        verdict = Verdict::pass;
      } else if (!criteria_.has_density) {
        // The scheme defines a divergence exactly, so a tolerance for it can be met on any grid.
        if (criteria_.tolerance && verdict != Verdict::pass) verdict = Verdict::violation;
      } else if (now.travel > greatest_travel && !std::isnan(residual.value)) {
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
        add(result_.residual, {s, k}, now.wall_crossing, at_walls, std::nullopt);
      } else {
        add(result_.residual, {s, k}, residual, verdict, limit);
      }
    }
  }

  /// A projection can close a wall on any grid, so a tolerance is a requirement there too.
  [[nodiscard]] Verdict judge_walls(const FlowFigures& flow, double precision) const {
    if (!std::isfinite(flow.wall_crossing.value)) return Verdict::pass;  // The residual shows it.
    const Verdict verdict = judge(flow.wall_crossing, criteria_.tolerance, precision);
    return criteria_.tolerance && verdict != Verdict::pass ? Verdict::violation : verdict;
  }

  void explain_walls(FramePosition at) {
    const FlowFigures& flow = samples_[at.sample][at.frame].flow;
    if (judge_walls(flow, precision_) == Verdict::pass) return;
    result_.notes.push_back(
        {fmt::format("the flow crosses the walls at {:.2g} of its largest speed, on average. A "
                     "projection closes them. If a side is no wall, change {}",
                     flow.wall_crossing.value, Option{"bc"}),
         at});
  }

  void find_bad_values(std::size_t s) {
    NegativeValues& negatives = result_.negatives;
    for (std::size_t k = 0; k < samples_[s].size(); ++k) {
      const DensityFigures& now = samples_[s][k].density;
      if (std::isnan(now.totals.sum) && !result_.first_nan) result_.first_nan = FramePosition{s, k};
      negatives.count += now.negative_count;
      if (-now.most_negative.value >= negatives.lowest) continue;
      negatives.lowest = -now.most_negative.value;
      negatives.place = now.most_negative.place;
      negatives.frame = {s, k};
    }
  }

  void find_extremes_of_flow(std::size_t s) {
    for (const MeasuredFrame& frame : samples_[s]) {
      const FlowFigures& now = frame.flow;
      if (std::isnan(now.outflow) || std::abs(now.outflow) > std::abs(result_.net_flux))
        result_.net_flux = now.outflow;
      result_.most_unreached = std::max(result_.most_unreached, now.reach.unreached);
      if (now.divergence.value > result_.divergence.value) result_.divergence = now.divergence;
    }
  }

  /// Why the check does not cover the whole field, if it does not.
  [[nodiscard]] std::optional<MassNote> find_shortfall() const {
    bool has_volume = samples_.empty();
    for (std::size_t s = 0; s < samples_.size(); ++s) {
      for (std::size_t k = 0; k < samples_[s].size(); ++k) {
        const MeasuredFrame& frame = samples_[s][k];
        if (criteria_.has_flow && !frame.flow.reach.is_enough())
          return MassNote{frame.flow.reach.shortfall(), FramePosition{s, k}};
        has_volume = has_volume || frame.density.volume > 0;
      }
    }
    if (criteria_.has_flow || has_volume) return std::nullopt;
    return MassNote{Reach().shortfall()};
  }

  /// Says why a floor has kept a finding from being judged, if it has.
  void explain(const MassFinding& finding, std::string_view figure) {
    if (!finding.decides() || finding.verdict != Verdict::cannot_judge || !finding.limit) return;
    result_.notes.push_back(
        {explain_doubt(figure, finding.worst, criteria_.tolerance, *finding.limit),
         finding.worst_frame});
  }

  /// Says so if a steady drift has kept the drift or the budget from passing.
  void explain_steady_drift() {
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

  void explain_violation(FramePosition at) {
    const FlowFigures& flow = samples_[at.sample][at.frame].flow;
    std::vector<MassNote>& notes = result_.notes;
    if (flow.density_noise > 0)
      notes.push_back({explain_noise("the density", flow.density_noise), at});
    if (flow.flow_noise > 0) notes.push_back({explain_noise("the flow", flow.flow_noise), at});
    if (result_.residual.worst.value > result_.residual.worst.floor) return;
    if (std::isnan(result_.residual.worst.value) || slow_fault_.verdict == Verdict::violation)
      return;
    notes.push_back({fmt::format("the residual is over {}, though within its floor, so sampling an "
                                 "exact flow could explain it. A projection removes it",
                                 Option{"tol"}),
                     at});
  }

  void conclude() {
    if (criteria_.target == MassTarget::first && result_.budget.worst_frame)
      result_.drift.exemption =
          are_all_closed_ ? "the budget judges it" : "mass may flow in or out";
    if (!criteria_.continuity_decides) result_.residual.exemption = "only the totals were repaired";
    if (has_unmatchable_part_) {
      result_.budget.exemption = "the projection changed the source";
      result_.notes.push_back(
          {"what is left of the residual is a part of the source, or of the density's rate, that "
           "no "
           "flow can match. The projection has dropped it"});
    }
    std::vector<Verdict> verdicts;
    for (const MassFinding* finding : {&result_.drift, &result_.budget, &result_.residual}) {
      if (finding->decides()) verdicts.push_back(finding->verdict);
    }
    if (result_.first_nan) verdicts.push_back(Verdict::violation);

    std::vector<MassNote>& notes = result_.notes;
    if (result_.excess_travel) {
      notes.push_back(
          {fmt::format("between frames, the density's pattern moves {:.2g} times its own length "
                       "scale. Save frames more often to judge continuity",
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
    if (const std::optional<MassNote> shortfall = find_shortfall()) {
      notes.push_back(*shortfall);
      verdicts.push_back(Verdict::cannot_judge);
    }
    if (obstacles_move_) {
      notes.push_back(
          {"the mask or solid moves, so mass may cross its edge with no flux to show for it. Check "
           "the total alone, or continuity with check_pde"});
    }
    if (verdicts.empty()) {
      notes.push_back({fmt::format("one frame has nothing to be compared with. Give {} or {}",
                                   Option{"mass"}, Option{"reference"})});
      verdicts.push_back(Verdict::cannot_judge);
    }
    result_.verdict = std::ranges::max(verdicts);
    if (result_.residual.verdict != Verdict::pass && samples_[0][0].flow.may_be_wind)
      notes.push_back({std::string(wind_note)});
    explain_steady_drift();
    explain(result_.drift, "the drift");
    explain(result_.budget, "the budget");
    explain(result_.residual, "the residual");
    if (result_.residual.worst_frame) explain_walls(*result_.residual.worst_frame);
    if (result_.residual.decides() && result_.residual.verdict == Verdict::violation)
      explain_violation(*result_.residual.worst_frame);
  }

  std::span<const MeasuredSample> samples_;
  const MassCriteria& criteria_;
  double precision_;      ///< The stored precision of the density, or else of the flow.
  SlowFault slow_fault_;  ///< The worst that has settled the verdict of a frame.
  bool are_all_closed_ = true;
  bool has_ghosts_ = false;
  bool obstacles_move_ = false;
  bool has_unmatchable_part_ = false;
  MassJudgement result_;
};

}  // namespace

std::string MassFinding::verdict_text() const {
  return exemption.empty() ? std::string(name(verdict))
                           : fmt::format("not judged, since {}", exemption);
}

MassJudgement judge_mass(std::span<const MeasuredSample> samples, const MassCriteria& criteria) {
  return Judge(samples, criteria).judge_all();
}

}  // namespace divfree
