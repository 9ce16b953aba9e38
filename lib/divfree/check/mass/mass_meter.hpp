#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>

#include "divfree/arrays/totals.hpp"
#include "divfree/check/differences.hpp"
#include "divfree/check/mass/flux_meter.hpp"
#include "divfree/check/mass/open_rim.hpp"
#include "divfree/check/mass/request.hpp"
#include "divfree/check/mass/slow_faults.hpp"
#include "divfree/check/mass/total_error.hpp"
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
  double time_rounding = 0;  ///< The most that a time of the sample may be off.
};

/// What the density of one frame shows.
struct DensityFigures {
  Totals totals;
  Totals reference;     ///< Of the reference density, if there is one.
  double rounding = 0;  ///< The most that storing the two can have changed their totals.
  double volume = 0;    ///< Of the points that count.
  QuadratureError total_error;
  Index negative_count = 0;
  Peak most_negative;  ///< Its magnitude and its place.
};

/// What the flow of one frame shows, together with the density if there is one.
struct FlowFigures {
  Reach reach;
  double obstacle_checksum = 0;  ///< It differs between two frames if a mask or solid has moved.

  double balanced_mass = 0;  ///< The mass in the control volumes that have a balance.
  QuadratureError quadrature_error;
  /// That mass less the density's constant part, or 0 if it has no such part worth removing.
  double pattern_mass = 0;
  double outflow = 0;  ///< The net flux out of those control volumes.
  double supply = 0;   ///< What the source adds to them in unit time.
  /// The part of the outflow that seems to be the error of the density's constant part.
  double spurious_outflow = 0;
  FloorParts outflow_errors;  ///< Of the outflow less the supply.
  double ghost_outflow = 0;   ///< How far copied ghost cells could change the outflow.
  double gross_outflow = 0;   ///< The flux through the sides, whichever its direction.
  /// The most that the outflow and the supply of an exact flow may differ. It is set for a flow
  /// alone or a lone frame, if a side is open.
  double net_outflow_floor = std::numeric_limits<double>::infinity();

  /// The residual of the continuity equation, or of ∇·u = 0 for a flow alone, and its floor. Both
  /// are over `term_size`.
  double residual = 0;
  FloorParts floor;
  bool is_lone_frame = false;  ///< If so, the density has no rate, and is taken as steady.
  double term_size = 0;
  double dilution = 1;  ///< The factor by which a flow's mean has raised that size.
  /// How far the density's pattern moves between frames, in its own length scales.
  double travel = 0;
  /// The size of any noise from point to point, which the floors do not allow for.
  double density_noise = 0, flow_noise = 0;
  double time_rounding = 0;
  /// The part of the residual that copied ghost cells may have left in the OpenRim, over
  /// `term_size`.
  double of_ghosts = 0;

  /// The largest relative divergence, less what the source and the density's rate ask for, as a
  /// projection measures it. With a density, `net_imbalance` is the sum of those balances.
  Peak divergence;
  double net_imbalance = 0;
  /// Whether those balances are a part of the source or the rate that no flow can match. That
  /// excuses only a projected flow, and is not measured for any other.
  bool is_unmatchable = false;
  /// Whether this is a flow alone on a sphere, which was to have no divergence at all.
  bool may_be_wind = false;

  /// The mean speed at which the mass flux crosses the walls, over its largest component.
  Measured wall_crossing{0, 0};

  /// Takes a norm and its floor, once `term_size` is known.
  void set_residual(double norm, const FloorParts& parts);
};

/// The figures of a flow, and the residual of each control volume.
struct FlowMeasurement {
  FlowFigures figures;
  Slab residual;
  SlowFigures slow;  ///< Only a density with several frames has them.
};

/// A density and its flow in one frame, with the source of mass if there is one.
struct FlowFrame {
  const Slab* density = nullptr;
  const Field* flow = nullptr;
  const Slab* source = nullptr;
};

using FlowFrames = std::function<FlowFrame(Index frame)>;

/// What the target of a repair needs to know of one frame.
struct BudgetEntry {
  double total = 0;
  double magnitude = 0;      ///< ∫ |ρ|.
  double balanced_mass = 0;  ///< The part of the total that is in a balance.
  double outflow = 0;
  double obstacle_checksum = 0;
  /// How much the balanced mass and the outflow grow for each unit of mass that a repair adds.
  double balanced_slope = 1, outflow_slope = 0;
};

/// Measures the conservation of mass, one frame at a time, from the stored values alone.
/// Every function that takes values is collective.
class MassMeter {
public:
  /// What the meter is to measure, so that it prepares no more than that needs.
  enum class Purpose { density, flow_alone, repair };

  /// The geometry must outlive the meter and keep its obstacles. It needs its mesh only here.
  /// `was_projected` says that a projection made the flow. Collective.
  MassMeter(const Geometry& geometry, FlowKind flow, Purpose purpose = Purpose::density,
            bool was_projected = false);
  MassMeter(const MassMeter&) = delete;
  MassMeter& operator=(const MassMeter&) = delete;

  /// `reference` is null if there is no reference density.
  [[nodiscard]] DensityFigures measure_density(const Slab& density, const Slab* reference,
                                               const MassPrecisions& precisions) const;
  /// The same for this rank's values in float32, which spares widening them.
  [[nodiscard]] DensityFigures measure_density(std::span<const float> density,
                                               const Slab* reference,
                                               const MassPrecisions& precisions) const;

  /// Measures ∇·u of a flow that has no density, less any source.
  [[nodiscard]] FlowMeasurement measure_divergence(const Field& flow,
                                                   const MassPrecisions& precisions,
                                                   const Slab* source = nullptr) const;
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
  /// Returns what the source adds to each control volume in unit time.
  Slab add_supply(const Slab& source, FlowFigures& figures) const;
  /// Needs the `outflow_errors`.
  void add_net_outflow_floor(const Field& flux, FlowFigures& figures) const;

  // These are the steps of `measure_continuity`.
  struct ResolvedFrame;
  [[nodiscard]] ResolvedFrame resolve(const FlowFrame& frame,
                                      const MassPrecisions& precisions) const;
  /// The flow itself if it is a velocity, and otherwise m / ρ, which is then kept in `storage`.
  [[nodiscard]] const Field& velocity(const FlowFrame& frame, Field& storage) const;
  /// (ρ − base) u.
  [[nodiscard]] Field pattern_flux(const FlowFrame& frame, double base) const;
  /// The balance of a flux by differences of high order, given that by the scheme.
  [[nodiscard]] Slab sharp_balance(const Field& flux, const Slab& balance) const;
  bool refine_divergence(const ResolvedFrame& resolved, const Field& velocity,
                         const Slab& pattern_residual, double pattern_floor, double precision,
                         Slab& balance) const;
  void add_projected_balance(const FlowFrame& own, const Field& own_flux,
                             std::span<const TimeWeight> neighbours, const FlowFrames& values_in,
                             FlowFigures& figures) const;
  struct SpanMeans;
  [[nodiscard]] SpanMeans average_over_span(const ResolvedFrame& resolved,
                                            std::span<const TimeWeight> neighbours,
                                            const FlowFrames& values_in) const;
  /// Returns the velocity's net outflow, if it has refined its divergence.
  std::optional<double> add_continuity_residual(const FlowFrame& own, const Slab& masses,
                                                const ResolvedFrame& resolved,
                                                std::span<const TimeWeight> neighbours,
                                                const FlowFrames& values_in,
                                                const MassPrecisions& precisions,
                                                FlowMeasurement& measurement) const;
  void add_budget_figures(const FlowFrame& own, const Slab& masses, const ResolvedFrame& resolved,
                          std::optional<double> unit_outflow, const MassPrecisions& precisions,
                          FlowFigures& figures) const;

  const Geometry& geometry_;
  FlowKind flow_kind_;
  bool was_projected_;
  Integrator integrate_;
  double volume_;
  std::optional<FluxMeter> flux_;
  std::optional<TotalError> total_error_;
  std::optional<OpenRim> rim_;  ///< Set for a grid that has an open side.
  /// Set for a flow on the nodes or cells, unless a mesh is so large that they would be slow.
  std::shared_ptr<Differences> sharp_differences_;
  Reach reach_;
  double obstacle_checksum_ = 0;
};

}  // namespace divfree
