#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "divfree/check/mass/mass_meter.hpp"

namespace divfree {

/// All that is known of one frame. If the check has no density or no flow, that member keeps its
/// default values.
struct MeasuredFrame {
  double time = 0;
  DensityFigures density;
  FlowFigures flow;
  double given_total = 0;  ///< For the target `given`.
  SlowFigures slow;

  friend auto members_of(MeasuredFrame& f) {
    return std::tie(f.time, f.density, f.flow, f.given_total, f.slow);
  }
};
/// One or more frames of a sample, in the order of time.
using MeasuredSample = std::vector<MeasuredFrame>;

[[nodiscard]] bool obstacles_move(const MeasuredSample& sample);
/// Whether the density's pattern moves by more than its own length scale between frames, so that
/// they cannot follow it.
[[nodiscard]] bool outruns_frames(const FlowFigures& flow);

/// What was measured, and what to hold it to.
struct MassCriteria {
  bool has_density = true;
  bool has_flow = false;
  MassTarget target = MassTarget::first;
  MassPrecisions precisions;
  /// The largest relative error that passes, if the user has chosen one.
  std::optional<double> tolerance;
  /// The tolerance of the projection that may have made the flow.
  double solver_tolerance = 1e-10;
  /// Whether a projection is known to have made the flow. It drops what no flow can match.
  bool was_projected = false;
  /// False for a density whose totals alone were repaired, which leaves continuity as it was.
  bool continuity_decides = true;

  /// The stored precision of the density, or else of the flow.
  [[nodiscard]] double precision() const {
    return has_density ? precisions.density : precisions.flow;
  }
  /// Whether the relative divergence is no more than a projection leaves: its solver's tolerance,
  /// or a few roundings of a type that is no coarser than float32.
  [[nodiscard]] bool is_balanced(const FlowFigures& flow) const;
};

/// A place among the samples that were judged.
struct FramePosition {
  std::size_t sample = 0;
  std::size_t frame = 0;
};

/// One measure of error over all frames.
struct MassFinding {
  /// By sample and frame. Both numbers are NaN where a frame has no such measure.
  std::vector<std::vector<Measured>> frames;
  /// Of the frames with the worst verdict, that with the largest value. Empty if none was judged.
  std::optional<FramePosition> worst_frame;
  Measured worst;
  Verdict verdict = Verdict::pass;
  /// What most of the worst frame's floor is due to. It is empty if something other than that floor
  /// has settled the verdict.
  std::optional<Limit> limit;
  /// Why it does not count towards the whole verdict, as drift does not where a budget explains it.
  std::string_view exemption;

  /// Takes in one frame, which may become the worst.
  void add(FramePosition position, const Measured& measured, Verdict frame_verdict,
           std::optional<Limit> frame_limit);
  [[nodiscard]] bool decides() const { return worst_frame && exemption.empty(); }
  /// The verdict's name, or why there is none.
  [[nodiscard]] std::string verdict_text() const;
};

/// Explains why something could not be judged, and what to do about it.
struct MassNote {
  std::string text;
  std::optional<FramePosition> frame;  ///< Set if it is about one frame.
};

struct NegativeValues {
  Index count = 0;
  double lowest = 0;
  Point place{};
  FramePosition frame;
};

/// The figures are those that docs/mass.md describes.
struct MassJudgement {
  Verdict verdict = Verdict::pass;
  double tolerance = 0;  ///< The user's, or else the default.
  std::vector<MassNote> notes;

  MassFinding drift;     ///< The distance of the total from the target.
  MassFinding budget;    ///< The change of mass that the flux through the sides does not explain.
  MassFinding residual;  ///< Of the continuity equation, or of ∇·u = 0 for a flow alone.

  std::optional<FramePosition> first_nan;  ///< The first density with a value that is not finite.
  NegativeValues negatives;

  double most_unreached = 0;  ///< The most values of any frame that are in no balance.
  double net_flux = 0;        ///< The net outflow of largest magnitude.
  Peak divergence;            ///< The largest relative divergence of a flow alone.
  /// The most length scales that the density's pattern moves between frames, if that is too many
  /// for continuity to be judged.
  std::optional<double> excess_travel;
};

/// Says whether the samples conserve mass. Does not communicate.
[[nodiscard]] MassJudgement judge_mass(std::span<const MeasuredSample> samples,
                                       const MassCriteria& criteria);

}  // namespace divfree
