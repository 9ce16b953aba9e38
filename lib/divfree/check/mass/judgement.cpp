#include "divfree/check/mass/judgement.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/check/mass/residual_judge.hpp"
#include "divfree/check/mass/totals_judge.hpp"
#include "divfree/check/wind_note.hpp"

namespace divfree {
namespace {

MassFinding empty_finding(std::span<const MeasuredSample> samples) {
  MassFinding finding;
  for (const MeasuredSample& sample : samples)
    finding.frames.emplace_back(sample.size(), Measured{NAN, NAN});
  return finding;
}

/// Takes the samples one by one, and then concludes.
class Judge {
public:
  Judge(std::span<const MeasuredSample> samples, const MassCriteria& criteria)
      : samples_(samples),
        criteria_(criteria),
        totals_(samples, criteria, result_),
        residual_(samples, criteria, result_) {
    result_.tolerance = criteria.tolerance.value_or(default_tolerance(criteria.precision()));
    result_.drift = result_.budget = result_.residual = empty_finding(samples);
  }

  MassJudgement judge_all() && {
    for (std::size_t s = 0; s < samples_.size(); ++s) {
      if (criteria_.has_density) {
        totals_.judge_drift(s);
        find_bad_values(s);
      }
      if (!criteria_.has_flow) continue;
      residual_.judge_residual(s);
      if (criteria_.has_density && samples_[s].size() > 1) totals_.judge_budget(s);
      find_extremes_of_flow(s);
    }
    conclude();
    return std::move(result_);
  }

private:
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

  void conclude() {
    if (criteria_.target == MassTarget::first && result_.budget.worst_frame)
      result_.drift.exemption =
          totals_.are_all_closed() ? "the budget judges it" : "mass may flow in or out";
    if (!criteria_.continuity_decides) result_.residual.exemption = "only the totals were repaired";
    if (residual_.has_unmatchable_part()) {
      result_.budget.exemption = "the projection changed the source";
      result_.notes.push_back(
          {"what is left of the residual is a part of the source, or of the density's rate, that "
           "no flow can match. The projection has dropped it"});
    }
    std::vector<Verdict> verdicts;
    for (const MassFinding* finding : {&result_.drift, &result_.budget, &result_.residual}) {
      if (finding->decides()) verdicts.push_back(finding->verdict);
    }
    if (result_.first_nan) verdicts.push_back(Verdict::violation);

    std::vector<MassNote>& notes = result_.notes;
    residual_.explain_verdict();
    if (const std::optional<MassNote> shortfall = find_shortfall()) {
      notes.push_back(*shortfall);
      verdicts.push_back(Verdict::cannot_judge);
    }
    if (criteria_.has_density && criteria_.has_flow &&
        std::ranges::any_of(samples_, obstacles_move)) {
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
    totals_.explain_steady_drift();
    explain(result_.drift, "the drift");
    explain(result_.budget, "the budget");
    explain(result_.residual, "the residual");
    residual_.explain_worst_frame();
  }

  std::span<const MeasuredSample> samples_;
  const MassCriteria& criteria_;
  MassJudgement result_;
  TotalsJudge totals_;
  ResidualJudge residual_;
};

}  // namespace

bool obstacles_move(const MeasuredSample& sample) {
  return std::ranges::any_of(sample, [&](const MeasuredFrame& frame) {
    return frame.flow.obstacle_checksum != sample[0].flow.obstacle_checksum;
  });
}

bool outruns_frames(const FlowFigures& flow) { return flow.travel > 1; }

bool MassCriteria::is_balanced(const FlowFigures& flow) const {
  const double rounding = std::min(4 * precisions.flow, 1e-6);
  // The solver's tolerance was relative to its input, which may have been the larger.
  const double unsolved = 10 * solver_tolerance;
  return flow.divergence.value <=
         std::min(tolerance.value_or(INFINITY), std::max(unsolved, rounding));
}

void MassFinding::add(FramePosition position, const Measured& measured, Verdict frame_verdict,
                      std::optional<Limit> frame_limit) {
  frames[position.sample][position.frame] = measured;
  const bool is_worse =
      frame_verdict > verdict || (frame_verdict == verdict && measured.value > worst.value);
  if (worst_frame && !is_worse) return;
  worst_frame = position;
  worst = measured;
  verdict = frame_verdict;
  limit = frame_limit;
}

std::string MassFinding::verdict_text() const {
  return exemption.empty() ? std::string(name(verdict))
                           : fmt::format("not judged, since {}", exemption);
}

MassJudgement judge_mass(std::span<const MeasuredSample> samples, const MassCriteria& criteria) {
  return Judge(samples, criteria).judge_all();
}

}  // namespace divfree
