#pragma once

#include <vector>

#include "divfree/check/term_survey.hpp"
#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// Finds a flow's gradient where differences of neighbours cannot: in noise, among missing values,
/// and on meshes. It fits a quadratic to each of some patches of points, with weights that fall
/// smoothly to 0 at the patch's rim. Inside the domain, the trace of the fitted gradient is then
/// the weak divergence against a smooth test function, in which noise averages out.
class PatchSurvey {
public:
  /// A point of the sample. `place` decides which points are near each other: on a grid it counts
  /// steps, so that a patch spans several points along each axis however thin the cells are.
  struct Sample {
    Point place{};
    Point position{};
    Point value{};
  };

  /// No more frames than this are kept.
  static constexpr Index most_frames = 2;

  explicit PatchSurvey(int dimension) : dimension_(dimension) {}

  /// Keeps a sample of the frame's active and finite values, which is the same on every rank and on
  /// any number of ranks. Collective.
  void add(const Geometry& geometry, const Field& u);

  /// The terms of the divergence on the smallest patches in which noise hardly shows. Larger ones
  /// would hide the fine part of the flow, which may be all that speaks for the stated reading.
  [[nodiscard]] TermSurvey fit() const;
  /// The same for r u, where r is the coordinate along an axis. Those terms cancel if the flow is
  /// axisymmetric with that radius. They are silent if the coordinate is ever negative.
  [[nodiscard]] TermSurvey fit_as_rings(int axis) const;

private:
  int dimension_;
  std::vector<std::vector<Sample>> frames_;
};

}  // namespace divfree
