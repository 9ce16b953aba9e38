#pragma once

#include "divfree/check/mass/judgement.hpp"

namespace divfree {

/// Judges the local balances and the flow through walls, sample by sample, into the residual of a
/// judgement.
class ResidualJudge {
public:
  /// The arguments must outlive it.
  ResidualJudge(std::span<const MeasuredSample> samples, const MassCriteria& criteria,
                MassJudgement& result)
      : samples_(samples), criteria_(criteria), result_(result) {}

  void judge_residual(std::size_t s);

  /// Whether a frame has passed only because no flow could match the rest of its source.
  [[nodiscard]] bool has_unmatchable_part() const { return has_unmatchable_part_; }
  /// Adds notes on whatever has settled the verdict, other than the floor.
  void explain_verdict();
  /// Adds notes on what is wrong in the worst frame.
  void explain_worst_frame();

private:
  /// The verdict on a flow alone or a lone frame, given that of its residual against its floor.
  /// `moves` says whether the obstacles do.
  [[nodiscard]] Verdict judge_steady(const FlowFigures& flow, Verdict by_floor, bool moves) const;
  /// A projection can close a wall on any grid, so a tolerance is a requirement there too.
  [[nodiscard]] Verdict judge_walls(const FlowFigures& flow, double precision) const;
  void explain_walls(FramePosition at);
  void explain_violation(FramePosition at);

  std::span<const MeasuredSample> samples_;
  const MassCriteria& criteria_;
  MassJudgement& result_;
  SlowFault slow_fault_;  ///< The worst that has settled the verdict of a frame.
  bool has_ghosts_ = false;
  bool has_unmatchable_part_ = false;
};

}  // namespace divfree
