#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "divfree/check/pde/problem.hpp"
#include "divfree/check/pde/sampling.hpp"
#include "divfree/check/pde/storage.hpp"

namespace divfree::pde {

/// One frame's arrays, which are borrowed.
struct FrameValues {
  /// In the user's order. The frame that is measured must have the forcings after them.
  std::vector<const Slab*> components;
  /// The frame's own values of the mask and the solid. If both are null, the frame has the
  /// obstacles of the geometry.
  const Slab* mask = nullptr;
  const Slab* solid = nullptr;
};

/// The frames of one sample.
struct Series {
  std::span<const double> times;
  /// Gives the frame at an index into `times`. To measure a frame, only those in its
  /// `history_range` are asked for.
  std::function<FrameValues(Index time)> frame;
  /// Says that the times are those of the meter's previous frame, which spares comparing them all.
  bool has_same_times = false;
};

struct FrameMeasures {
  FrameFigures figures;
  /// The frame's components at the nodes or cells, with NaN where they do not count or are not
  /// finite.
  Field values;
  /// Each equation's residual and floor at every point. They are NaN where they cannot be had.
  Field residuals, floors;
};

/// Measures frames on one geometry against a problem. Everything is collective.
class FrameMeter {
public:
  /// Both arguments must outlive the meter. A new meter is needed when the obstacles change.
  FrameMeter(const Problem& problem, const Geometry& geometry);

  /// `reference` has the data for each component at that time, with NaN in its gaps. It is empty if
  /// the problem has no reference.
  /// @throws Error if a condition or a forcing has a value that is not finite.
  [[nodiscard]] FrameMeasures measure(const Series& series, Index time,
                                      const std::vector<const Slab*>& reference,
                                      const Storage& storage);

  /// About how many float64 values a meter keeps for each point while it works.
  [[nodiscard]] static double values_per_point(const Problem& problem,
                                               const ResolvedGeometry& geometry);

private:
  [[nodiscard]] const Sampling& sampling(int component) const;
  /// NaN where a component's values do not count in a frame, and otherwise 0.
  [[nodiscard]] Slab marks(const FrameValues& frame, int component) const;
  [[nodiscard]] Slab counted_values(const FrameValues& frame, int component) const;
  /// Gathers a component round a frame, and sets `extent` to the range of its values in the frame.
  [[nodiscard]] History gather_history(const Series& series, Index time, int component,
                                       const Storage& storage, Extent& extent) const;
  /// Gives a history the times with equal steps, if its values are much smoother at those.
  void try_unrounded_times(Range used, History& history) const;
  /// Adds what the rounding of the coordinates does to a component, and then its roughness.
  void inspect_frame(const Sampling& sampled, const Storage& storage, const Extent& extent,
                     History& history) const;
  /// Sets a component's misfits and targets. `reference` may be null.
  void compare(const History& history, int component, bool is_first_frame, const Slab* reference,
               double reference_noise, ComponentFigures& figures) const;
  void measure_residuals(const std::vector<History>& histories, const std::vector<Extent>& extents,
                         FrameMeasures& measures) const;
  [[nodiscard]] Peak blank_region(const Field& residuals);

  const Problem& problem_;
  const Geometry& geometry_;
  /// That of the nodes or cells and then, on faces, that of each component.
  std::vector<Sampling> samplings_;
  Point coordinate_rounding_;  ///< As far as the coordinates' digits show it.
  /// The times of the latest sample, and their rounding likewise.
  std::vector<double> times_;
  double time_rounding_ = 0;
  std::optional<std::vector<double>> unrounded_times_;
  std::optional<Peak> blank_region_;  ///< It depends on the geometry alone, so it is found once.
};

}  // namespace divfree::pde
