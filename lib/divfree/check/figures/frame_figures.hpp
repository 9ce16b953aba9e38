#pragma once

#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "divfree/check/comparison.hpp"
#include "divfree/check/figures/motion_meter.hpp"
#include "divfree/check/mass/judgement.hpp"

namespace divfree {

/// What describes one frame, beyond what its verdict needs.
struct FrameFigures {
  /// That of the flow, if there is one, and then that of its reference, if there is one.
  std::vector<FlowMotion> motions;
  /// The distances from the references, in which every active value weighs alike.
  std::optional<Distance> density_error, flow_error;

  friend auto members_of(FrameFigures& f) {
    return std::tie(f.motions, f.density_error, f.flow_error);
  }
};

/// All that a check of mass finds in one frame.
struct CheckedFrame {
  MeasuredFrame measured;
  FrameFigures figures;

  friend auto members_of(CheckedFrame& f) { return std::tie(f.measured, f.figures); }
};

/// Measures the FrameFigures of a prediction and of its reference.
class FigureMeter {
public:
  /// The geometry and the mass meter must outlive it. It needs the mesh only here. Collective.
  FigureMeter(const Geometry& geometry, const MassMeter& mass, FlowKind kind);

  /// Whatever the prediction or the reference lacks is null. A reference that has a flow must have
  /// a density if the prediction has. Collective.
  [[nodiscard]] FrameFigures measure(const FlowFrame& prediction, const FlowFrame& reference);

private:
  const Slab& volumes_;
  bool weighs_by_area_;
  std::optional<MotionMeter> motion_;
};

}  // namespace divfree
