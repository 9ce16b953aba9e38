#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>

#include "divfree/arrays/totals.hpp"
#include "divfree/check/mass/flux_meter.hpp"
#include "divfree/check/mass/request.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/check/time_derivative.hpp"
#include "divfree/check/verdict.hpp"

namespace divfree {

/// How finely the fields were stored: the spacing of each one's number type near 1.
struct MassPrecisions {
  double density = std::numeric_limits<double>::epsilon();
  double flow = std::numeric_limits<double>::epsilon();
  double reference = std::numeric_limits<double>::epsilon();
  /// What was added to the stored density to make it physical. Rounding came before that.
  double density_offset = 0;
};

/// What the density of one frame shows.
struct DensityFigures {
  Totals totals;
  Totals reference;     ///< Of the reference density, if there is one.
  double rounding = 0;  ///< The most that storing the two can have changed their totals.
  double volume = 0;    ///< Of the points that count.
  Index negative_count = 0;
  Peak most_negative;  ///< Its magnitude and its place.
};

/// What the flow of one frame shows, together with the density if there is one.
struct FlowFigures {
  Reach reach;
  double obstacle_checksum = 0;  ///< It differs between two frames if a mask or solid has moved.

  double balanced_mass = 0;     ///< The mass in the control volumes that have a balance.
  double quadrature_error = 0;  ///< How far that may be from the integral, if a side is open.
  double outflow = 0;           ///< The net flux out of those control volumes.
  double outflow_error = 0;
  double gross_outflow = 0;  ///< The flux through the sides, whichever its direction.

  /// The residual of the continuity equation, or of ∇·u = 0 for a flow alone, over `term_size`.
  Measured residual;
  bool has_residual = false;  ///< A density that has only one frame has none.
  double term_size = 0;
  /// How far the density's pattern moves between frames, in its own length scales.
  double travel = 0;
  Peak divergence;  ///< The largest relative divergence of a flow alone.
};

/// The figures of a flow, and the residual of each control volume.
struct FlowMeasurement {
  FlowFigures figures;
  Slab residual;
};

/// A density and its flow in one frame.
struct FlowFrame {
  const Slab* density = nullptr;
  const Field* flow = nullptr;
};

using FlowFrames = std::function<FlowFrame(Index frame)>;

/// What the target of a repair needs to know of one frame.
struct BudgetEntry {
  double total = 0;
  double outflow = 0;
  double obstacle_checksum = 0;
};

/// Measures the conservation of mass, one frame at a time, from the stored values alone.
/// Every function that takes values is collective.
class MassMeter {
public:
  /// The geometry must outlive the meter and keep its obstacles. It needs its mesh only here.
  /// Collective.
  MassMeter(const Geometry& geometry, FlowKind flow);

  /// `reference` is null if there is no reference density.
  [[nodiscard]] DensityFigures measure_density(const Slab& density, const Slab* reference,
                                               const MassPrecisions& precisions) const;
  /// The same for this rank's values in float32, which spares widening them.
  [[nodiscard]] DensityFigures measure_density(std::span<const float> density,
                                               const Slab* reference,
                                               const MassPrecisions& precisions) const;

  /// Measures ∇·u of a flow that has no density.
  [[nodiscard]] FlowMeasurement measure_divergence(const Field& flow,
                                                   const MassPrecisions& precisions) const;
  /// Measures ∂ρ/∂t + ∇·(ρu) at a frame. `neighbours` is what `time_derivative` gives for it, and
  /// `values_in` must be able to give all those frames at once.
  [[nodiscard]] FlowMeasurement measure_continuity(Index frame,
                                                   std::span<const TimeWeight> neighbours,
                                                   const FlowFrames& values_in,
                                                   const MassPrecisions& precisions) const;

  /// `flow` is null if the meter has none.
  /// @throws Error if the balances miss a whole region, since its outflow would go uncounted.
  [[nodiscard]] BudgetEntry measure_budget(const Slab& density, const Field* flow) const;

  /// Brings a flow or a residual to the nodes or cells, for display. The meter must have a flow.
  [[nodiscard]] const PointView& point_view() const { return *flux_->constraint().point_view(); }
  /// Lets other meters of the same flow share its operators. Null if the meter has no flow.
  [[nodiscard]] const FluxMeter* flux_meter() const { return flux_ ? &*flux_ : nullptr; }

private:
  template <class Values>
  [[nodiscard]] DensityFigures measure_values(const Values& density, const Slab* reference,
                                              const MassPrecisions& precisions) const;
  /// The flow itself if it is a momentum, and otherwise ρ u, which is then kept in `storage`.
  [[nodiscard]] const Field& mass_flux(const FlowFrame& frame, Field& storage) const;
  [[nodiscard]] FlowFigures measure_outflow(const Field& flux) const;
  void add_continuity_residual(std::span<const TimeWeight> neighbours, const FlowFrames& values_in,
                               const Field& own_flux, const FluxTerms& terms, double precision,
                               FlowMeasurement& measurement) const;

  const Geometry& geometry_;
  FlowKind flow_kind_;
  Integrator integrate_;
  double volume_;
  std::optional<FluxMeter> flux_;
  Reach reach_;
  double obstacle_checksum_ = 0;
};

}  // namespace divfree
