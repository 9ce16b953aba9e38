#include "divfree/check/mass/judgement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "divfree/check/mass/time_integral.hpp"

namespace divfree {
namespace {

/// Frames cannot follow a pattern that moves by more than its own length scale between them.
constexpr double greatest_travel = 1;

MassFinding empty_finding(std::span<const MeasuredSample> samples) {
  MassFinding finding;
  for (const MeasuredSample& sample : samples)
    finding.frames.emplace_back(sample.size(), Measured{NAN, NAN});
  return finding;
}

void add(MassFinding& finding, FramePosition position, const Measured& measured, Verdict verdict) {
  finding.frames[position.sample][position.frame] = measured;
  const bool is_worse = verdict > finding.verdict ||
                        (verdict == finding.verdict && measured.value > finding.worst.value);
  if (finding.worst_frame && !is_worse) return;
  finding.worst_frame = position;
  finding.worst = measured;
  finding.verdict = verdict;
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
      if (criteria_.has_density && samples_[s].size() > 1) judge_budget(s);
      judge_residual(s);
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

  void judge_drift(std::size_t s) {
    const MeasuredSample& sample = samples_[s];
    const bool is_from_first = criteria_.target == MassTarget::first;
    for (std::size_t k = 0; k < sample.size(); ++k) {
      const DensityFigures& now = sample[k].density;
      const double scale = scale_of(sample, sample[k]);
      const double rounding = now.rounding + (is_from_first ? sample[0].density.rounding : 0);
      const Measured drift{std::abs(now.totals.sum - target_of(sample, sample[k]).sum) / scale,
                           rounding / scale};
      result_.drift.frames[s][k] = drift;
      // A lone frame always agrees with its own total, which is no reason to pass it.
      if (!is_from_first || sample.size() > 1 || std::isnan(drift.value))
        add(result_.drift, {s, k}, drift, judge(drift, criteria_.tolerance, precision_));
    }
  }

  void judge_budget(std::size_t s) {
    const MeasuredSample& sample = samples_[s];
    std::vector<double> times;
    std::vector<double> outflows;
    std::vector<double> outflow_errors;
    double gross_outflow = 0;
    for (const MeasuredFrame& frame : sample) {
      times.push_back(frame.time);
      outflows.push_back(frame.flow.outflow);
      outflow_errors.push_back(frame.flow.outflow_error);
      gross_outflow = std::max(gross_outflow, frame.flow.gross_outflow);
    }
    const RunningIntegral lost = integrate_in_time(times, outflows);
    const std::vector<double> flux_errors = integrate_in_time(times, outflow_errors).values;
    const bool moves = obstacles_move(sample);
    const MeasuredFrame& first = sample[0];
    bool has_outrun_frames = false;
    for (std::size_t k = 0; k < sample.size(); ++k) {
      const MeasuredFrame& now = sample[k];
      const double scale = scale_of(sample, now);
      const double unexplained = now.flow.balanced_mass - first.flow.balanced_mass + lost.values[k];
      const double quadrature =
          k == 0 ? 0 : now.flow.quadrature_error + first.flow.quadrature_error;
      const double floor = now.density.rounding + first.density.rounding + quadrature +
                           lost.errors[k] + flux_errors[k];
      const Measured budget{std::abs(unexplained) / scale, floor / scale};
      Verdict verdict = judge(budget, criteria_.tolerance, precision_);

      // Once the pattern outruns the frames, a flux as large as any that was seen may have crossed
      // an open side unseen, in either direction.
      const bool is_open = now.flow.quadrature_error > 0;
      has_outrun_frames = has_outrun_frames || (is_open && now.flow.travel > greatest_travel);
      const double unseen = 2 * gross_outflow * (now.time - first.time) / scale;
      if (has_outrun_frames && verdict == Verdict::violation &&
          budget.value <= budget.floor + unseen)
        verdict = Verdict::cannot_judge;
      add(result_.budget, {s, k}, budget, moves ? Verdict::cannot_judge : verdict);
    }
  }

  /// The relative divergence that a projection leaves: its solver's tolerance, or a few roundings
  /// of a type that is no coarser than float32.
  [[nodiscard]] double projected_divergence() const {
    const double rounding = std::min(4 * precision_, 1e-6);
    return std::min(criteria_.tolerance.value_or(INFINITY),
                    std::max(criteria_.solver_tolerance, rounding));
  }

  void judge_residual(std::size_t s) {
    const MeasuredSample& sample = samples_[s];
    const double precision = std::max(precision_, criteria_.precisions.flow);
    const double typical = typical_term_size(sample);
    const bool moves = criteria_.has_density && obstacles_move(sample);
    obstacles_move_ = obstacles_move_ || moves;
    for (std::size_t k = 0; k < sample.size(); ++k) {
      const FlowFigures& now = sample[k].flow;
      if (!now.has_residual) continue;
      Measured residual = now.residual;
      if (criteria_.has_density) {
        // The terms of a wave pass through zero, and such a frame is measured by the typical ones.
        const double share = now.term_size < typical ? now.term_size / typical : 1;
        residual = {share * residual.value, with_higher_terms(share * residual.floor)};
      }
      Verdict verdict = judge(residual, criteria_.tolerance, precision);
      if (now.travel > greatest_travel) {
        result_.excess_travel = std::max(result_.excess_travel.value_or(0), now.travel);
        if (!std::isnan(residual.value)) verdict = Verdict::cannot_judge;
      }
      if (moves && verdict == Verdict::violation) verdict = Verdict::cannot_judge;
      // A projected flow passes, however small its terms or rough its values may be.
      if (!criteria_.has_density && now.divergence.value <= projected_divergence())
        verdict = Verdict::pass;
      add(result_.residual, {s, k}, residual, verdict);
    }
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

  void conclude() {
    result_.drift.decides = criteria_.target != MassTarget::first || !result_.budget.worst_frame;
    std::vector<Verdict> verdicts;
    for (const MassFinding* finding : {&result_.drift, &result_.budget, &result_.residual}) {
      if (finding->worst_frame && finding->decides) verdicts.push_back(finding->verdict);
    }
    if (result_.first_nan) verdicts.push_back(Verdict::violation);

    std::vector<MassNote>& notes = result_.notes;
    if (result_.excess_travel) {
      notes.push_back(
          {fmt::format("between frames, the density's pattern moves {:.2g} times its own length "
                       "scale. Save frames more often to judge continuity",
                       *result_.excess_travel)});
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
  }

  std::span<const MeasuredSample> samples_;
  const MassCriteria& criteria_;
  double precision_;  ///< The stored precision of the density, or else of the flow.
  bool obstacles_move_ = false;
  MassJudgement result_;
};

}  // namespace

std::string MassFinding::verdict_text() const {
  return std::string(decides ? name(verdict) : "not judged, since mass may flow in or out");
}

MassJudgement judge_mass(std::span<const MeasuredSample> samples, const MassCriteria& criteria) {
  return Judge(samples, criteria).judge_all();
}

}  // namespace divfree
