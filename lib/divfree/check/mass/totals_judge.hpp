#pragma once

#include "divfree/check/mass/judgement.hpp"
#include "divfree/check/mass/steady_drift.hpp"

namespace divfree {

/// Judges the totals of a density, sample by sample, into the drift and the budget of a judgement.
class TotalsJudge {
public:
  /// The arguments must outlive it.
  TotalsJudge(std::span<const MeasuredSample> samples, const MassCriteria& criteria,
              MassJudgement& result)
      : samples_(samples), criteria_(criteria), result_(result) {}

  void judge_drift(std::size_t s);
  /// The sample's residual must have been judged, since it tells whether there is a front.
  void judge_budget(std::size_t s);

  /// Whether no sample with a budget has moved any mass in or out.
  [[nodiscard]] bool are_all_closed() const { return are_all_closed_; }
  /// Adds a note if a steady drift has kept the drift or the budget from passing.
  void explain_steady_drift();

private:
  [[nodiscard]] Totals target_of(const MeasuredSample& sample, const MeasuredFrame& frame) const;
  /// What errors of the total are relative to. A field of both signs may have no total to speak of,
  /// and ∫ |ρ| then serves instead.
  [[nodiscard]] double scale_of(const MeasuredSample& sample, const MeasuredFrame& frame) const;
  /// The trend of the totals about their targets, or else about the first of them.
  [[nodiscard]] SteadyDrift steady_drift_of(const MeasuredSample& sample, bool is_from_first) const;
  /// Whether the sides and the source move too little mass to matter.
  [[nodiscard]] bool is_closed(const MeasuredSample& sample) const;

  std::span<const MeasuredSample> samples_;
  const MassCriteria& criteria_;
  MassJudgement& result_;
  bool are_all_closed_ = true;
};

}  // namespace divfree
