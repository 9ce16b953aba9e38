// How a MassMeter measures the continuity equation.
//
// A density is split into a constant base and a pattern, so that the equation reads
// ∂ρ/∂t + ∇·(pattern u) + base ∇·u = 0. The terms of ∇·u cancel in most flows, and a large base
// multiplies both them and their errors. Kept apart, they cannot hide a fault of the pattern.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "divfree/arrays/field_sums.hpp"
#include "divfree/arrays/pointwise.hpp"
#include "divfree/check/mass/mass_meter.hpp"
#include "divfree/geometry/sphere.hpp"

namespace divfree {
namespace {

/// Two rules for the mean of a function over the span of two or three frames.
struct TimeAverages {
  std::vector<double> fine;    ///< Simpson's rule, or for two frames the trapezoid rule.
  std::vector<double> coarse;  ///< A rule of lower order. Its distance bounds the other's error.
  double longest_step = 0;
};

TimeAverages time_averages(std::span<const TimeWeight> frames) {
  const double span = frames.back().lapse - frames.front().lapse;
  if (frames.size() == 2) return {.fine = {0.5, 0.5}, .coarse = {1, 0}, .longest_step = span};
  const double a = (frames[1].lapse - frames[0].lapse) / span;
  const double b = 1 - a;
  return {.fine = {(2 - b / a) / 6, 1 / (6 * a * b), (2 - a / b) / 6},
          .coarse = {a / 2, 0.5, b / 2},
          .longest_step = std::max(a, b) * span};
}

Slab copy_of(const Slab& values) {
  Slab copy(values.comm(), values.shape());
  copy.assign(values);
  return copy;
}

/// The value nearest to 0 that the density has, or 0 if it has no pattern beyond its rounding.
double base_of(const Extent& values, double precision) {
  const double rounding = precision * values.magnitude() / 2;
  if (!(values.width() > 2 * harmless_roughness(rounding, values.magnitude()))) return 0;
  const double base = std::clamp(0.0, values.low, values.high);
  // A base this small hides nothing, and is not worth its cost.
  return std::abs(base) < values.width() / 100 ? 0 : base;
}

/// Takes the derivative of component c along its own coordinate to its term of the divergence in
/// curved coordinates. That is NaN on a pole, where only the sum of the terms has a meaning.
void make_curved_term(const Geometry& geometry, int c, const Slab& component, Slab& derivative) {
  const ResolvedGeometry& resolved = geometry.resolved();
  const Metric& metric = resolved.metric();
  const int direction = resolved.direction(c);
  const bool is_curved = direction == metric.curved_direction;
  for (Index p = 0; p < derivative.size(); ++p) {
    const double s = resolved.in_space(geometry.position(p)).at(metric.curved_direction);
    const double value = component.values()[p];
    double& term = derivative.values()[p];
    if (metric.is_axisymmetric()) {
      // On the axis, m / r tends to ∂m/∂r.
      if (is_curved) term += s > 0 ? value / s : term;
      continue;
    }
    const int up = resolved.grid.curved_axis();
    const Axis& latitude = resolved.grid.axes[up];
    const int end = s > 0 ? 1 : 0;
    const bool is_on_pole =
        s == latitude.points()[end * (latitude.size() - 1)] && is_pole_row(latitude, end);
    if (is_curved) term -= value * std::tan(s * degree) * degree;
    term = is_on_pole ? NAN : term / metric.length(direction, s);
  }
}

}  // namespace

/// One frame's density and flow, less any noise, and the terms that they give.
struct MassMeter::ResolvedFrame {
  Slab density;
  Field flow;
  double density_noise = 0, flow_noise = 0;
  double base = 0;
  Limit base_limit = Limit::points;  ///< What to blame for the errors that the base multiplies.
  FluxTerms of_pattern;              ///< Of the flux (ρ − base) u.
  FluxTerms of_velocity;             ///< Of u itself. It is not measured if the base is 0.

  [[nodiscard]] FlowFrame values() const { return {&density, &flow}; }
  [[nodiscard]] bool was_noisy() const { return density_noise > 0 || flow_noise > 0; }
};

const Field& MassMeter::velocity(const FlowFrame& frame, Field& storage) const {
  if (flow_kind_ == FlowKind::velocity) return *frame.flow;
  storage = flux_->velocity(*frame.flow, *frame.density);
  return storage;
}

Field MassMeter::pattern_flux(const FlowFrame& frame, double base) const {
  const DensityAtValues densities = flux_->density_at_values(*frame.density);
  const auto of_velocity = [base](double u, double rho) { return (rho - base) * u; };
  const auto of_momentum = [base](double m, double rho) {
    return base == 0 || rho == 0 ? m : m - base * (m / rho);
  };
  Field flux;
  for (std::size_t c = 0; c < frame.flow->size(); ++c) {
    const Slab& flow = (*frame.flow)[c];
    flux.push_back(flow_kind_ == FlowKind::velocity ? map_each(of_velocity, flow, densities[c])
                                                    : map_each(of_momentum, flow, densities[c]));
  }
  return flux;
}

MassMeter::ResolvedFrame MassMeter::resolve(const FlowFrame& frame,
                                            const MassPrecisions& precisions) const {
  ResolvedFrame resolved{.density = copy_of(*frame.density), .flow = copy_of(*frame.flow)};
  resolved.density_noise = flux_->remove_noise(resolved.density, precisions.density);
  resolved.flow_noise = flux_->remove_noise(resolved.flow, precisions.flow);
  const Extent values = flux_->extent(resolved.density);
  resolved.base = base_of(values, precisions.density);
  if (std::abs(resolved.base) > 5 * values.width()) resolved.base_limit = Limit::offset;
  resolved.of_pattern = flux_->terms(pattern_flux(resolved.values(), resolved.base));
  if (resolved.was_noisy())
    resolved.of_pattern.size = flux_->sizes(pattern_flux(frame, resolved.base)).size;
  Field storage;
  if (resolved.base != 0) resolved.of_velocity = flux_->terms(velocity(resolved.values(), storage));
  return resolved;
}

FlowMeasurement MassMeter::measure_continuity(Index frame, std::span<const TimeWeight> neighbours,
                                              const FlowFrames& values_in,
                                              const MassPrecisions& precisions) const {
  const FlowFrame own = values_in(frame);
  const ResolvedFrame resolved = resolve(own, precisions);
  Field storage;
  const Field& flux = mass_flux(own, storage);
  FlowMeasurement measurement{measure_outflow(flux), flux_->constraint().make_balance()};
  FlowFigures& figures = measurement.figures;
  figures.density_noise = resolved.density_noise;
  figures.flow_noise = resolved.flow_noise;
  figures.time_rounding = precisions.time_rounding;
  add_projected_balance(own, flux, neighbours, values_in, figures);
  const Slab masses = flux_->divergence().integrate(*own.density);
  // A steady frame is the same after any time.
  const std::array steady{TimeWeight{.frame = frame},
                          TimeWeight{.frame = frame, .lapse = INFINITY}};
  figures.is_lone_frame = neighbours.empty();
  if (figures.is_lone_frame) neighbours = steady;
  // The residual is a mean over the neighbours, so its floor comes from the middle one.
  std::optional<ResolvedFrame> middle;
  if (neighbours.size() == 3 && neighbours[1].frame != frame)
    middle = resolve(values_in(neighbours[1].frame), precisions);
  const std::optional<double> unit_outflow = add_continuity_residual(
      own, masses, middle ? *middle : resolved, neighbours, values_in, precisions, measurement);
  add_budget_figures(own, masses, resolved, unit_outflow, precisions, figures);
  if (figures.is_lone_frame) add_net_outflow_floor(flux, figures);
  return measurement;
}

/// A projection balances each frame by itself, with the slope of a parabola for ∂ρ/∂t.
void MassMeter::add_projected_balance(const FlowFrame& own, const Field& own_flux,
                                      std::span<const TimeWeight> neighbours,
                                      const FlowFrames& values_in, FlowFigures& figures) const {
  const Divergence& divergence = flux_->divergence();
  Field storage;
  if (flow_kind_ == FlowKind::velocity && flux_->continues_density_to_sides())
    storage = flux_->projected_flux(*own.flow, *own.density);
  const Field& flux = storage.empty() ? own_flux : storage;
  Slab rate(own.density->comm(), own.density->shape());
  for (const TimeWeight& term : neighbours) rate.add(term.weight, *values_in(term.frame).density);
  if (own.source != nullptr) rate.add(-1, *own.source);
  Slab balance = flux_->balance(flux);
  balance.add(1, divergence.integrate(rate));
  const std::vector<double> scales = divergence.component_scales(flux);
  figures.divergence = divergence.relative_divergence(balance, scales);
  figures.wall_crossing = flux_->wall_crossing(flux, std::ranges::max(scales));
  figures.is_unmatchable = was_projected_ && flux_->is_unmatchable(balance);
  figures.net_imbalance = geometry_.resolved().thickness() * sum_of(balance);
}

/// `unit_outflow` is the velocity's net outflow, if that is known better than the sides give it.
void MassMeter::add_budget_figures(const FlowFrame& own, const Slab& masses,
                                   const ResolvedFrame& resolved,
                                   std::optional<double> unit_outflow,
                                   const MassPrecisions& precisions, FlowFigures& figures) const {
  const double thickness = geometry_.resolved().thickness();
  const double base = std::abs(resolved.base);
  figures.balanced_mass = thickness * sum_of(masses);
  if (base > 0) {
    figures.pattern_mass =
        std::abs(figures.balanced_mass - thickness * resolved.base * flux_->balanced_volume());
  }
  const QuadratureError quadrature = flux_->quadrature_error(resolved.density);
  figures.quadrature_error = {thickness * quadrature.with_sign, thickness * quadrature.bound};
  if (own.source != nullptr) add_supply(*own.source, figures);
  if (!flux_->is_open()) return;

  figures.gross_outflow =
      thickness * (resolved.of_pattern.gross_outflow + base * resolved.of_velocity.gross_outflow);
  figures.outflow_errors[Limit::points] += thickness * resolved.of_pattern.outflow_error;
  figures.outflow_errors[Limit::values] = precisions.flow * figures.gross_outflow;
  if (base == 0) return;
  Field storage;
  const double error = base * resolved.of_velocity.outflow_error;
  double outflow = resolved.base * flux_->outflow(velocity(own, storage));
  const double refined = unit_outflow ? resolved.base * *unit_outflow : outflow;
  if (std::abs(outflow - refined) <= error) {
    figures.spurious_outflow = thickness * (outflow - refined);
    outflow = refined;
  }
  // An error is no larger than what was measured, unless the truth happens to cancel it.
  figures.outflow_errors[resolved.base_limit] += thickness * std::min(error, 2 * std::abs(outflow));
}

Slab MassMeter::sharp_balance(const Field& flux, const Slab& balance) const {
  Slab divergence(balance.comm(), geometry_.resolved().scalar_shape());
  for (int c = 0; c < std::ssize(flux); ++c) {
    Slab term = flux_->counted(flux[c]);
    sharp_differences_->apply(once_along(geometry_.resolved().direction(c)),
                              Differences::Rule::fine, term);
    if (geometry_.resolved().metric().is_curved()) make_curved_term(geometry_, c, flux[c], term);
    divergence.add(1, term);
  }
  Slab result = flux_->divergence().integrate(divergence);
  // On a mesh this balance may stand in for the scheme's, and so must not let a flow into a wall.
  if (geometry_.domain() == nullptr) result.add(1, flux_->blocked_rows());
  // Where a mask leaves too few points in a line, the scheme's own balance has to serve.
  set_each(
      result, [](double sharp, double by_scheme) { return std::isnan(sharp) ? by_scheme : sharp; },
      result, balance);
  return result;
}

/// The scheme's ∇·u may be nothing but its own error. If so, this sets it to 0 where the pattern
/// balances without it, and else tries differences of higher order. Returns whether it changed it.
bool MassMeter::refine_divergence(const ResolvedFrame& resolved, const Field& velocity,
                                  const Slab& pattern_residual, double pattern_floor,
                                  double precision, Slab& balance) const {
  const FluxTerms& terms = resolved.of_velocity;
  const double size = flux_->norm(balance);
  const Measured measured{ratio(size, terms.size),
                          ratio(terms.floor(precision).total(), terms.size)};
  if (judge(measured, std::nullopt, precision, terms.dilution) != Verdict::pass) return false;
  Slab whole = copy_of(pattern_residual);
  whole.add(resolved.base, balance);
  if (flux_->norm(pattern_residual) <= std::min(pattern_floor, flux_->norm(whole))) {
    balance.fill(0);
    return true;
  }
  if (!sharp_differences_) return false;
  Slab sharp = sharp_balance(velocity, balance);
  if (!(flux_->norm(sharp) < size)) return false;
  balance = std::move(sharp);
  return true;
}

/// The means over the span of a frame's neighbours, and the distances between two rules for them.
struct MassMeter::SpanMeans {
  Field pattern_flux, pattern_flux_error;
  Field velocity, velocity_error;  ///< They are 0 if the density has no base.
  Slab supply, supply_error;
};

MassMeter::SpanMeans MassMeter::average_over_span(const ResolvedFrame& resolved,
                                                  std::span<const TimeWeight> neighbours,
                                                  const FlowFrames& values_in) const {
  const SparseConstraint& constraint = flux_->constraint();
  const double base = resolved.base;
  const TimeAverages average = time_averages(neighbours);
  SpanMeans means{constraint.make_field(), constraint.make_field(),   constraint.make_field(),
                  constraint.make_field(), constraint.make_balance(), constraint.make_balance()};
  Field storage;
  for (std::size_t k = 0; k < neighbours.size(); ++k) {
    const FlowFrame then = values_in(neighbours[k].frame);
    const double distance = average.fine[k] - average.coarse[k];
    const Field flux = pattern_flux(then, base);
    add(means.pattern_flux, average.fine[k], flux);
    add(means.pattern_flux_error, distance, flux);
    if (base != 0) {
      const Field& unit_flux = velocity(then, storage);
      add(means.velocity, average.fine[k], unit_flux);
      add(means.velocity_error, distance, unit_flux);
    }
    if (then.source == nullptr) continue;
    const Slab supply = flux_->divergence().integrate(*then.source);
    means.supply.add(average.fine[k], supply);
    means.supply_error.add(distance, supply);
  }
  if (resolved.was_noisy()) flux_->smooth(means.pattern_flux_error);
  if (resolved.was_noisy() && base != 0) flux_->smooth(means.velocity_error);
  return means;
}

/// Over the span of the frames, the mass of each control volume must fall by the time integral of
/// its outflow. The residual is what is left of that balance, divided by the span.
std::optional<double> MassMeter::add_continuity_residual(const FlowFrame& own, const Slab& masses,
                                                         const ResolvedFrame& resolved,
                                                         std::span<const TimeWeight> neighbours,
                                                         const FlowFrames& values_in,
                                                         const MassPrecisions& precisions,
                                                         FlowMeasurement& measurement) const {
  FlowFigures& figures = measurement.figures;
  Slab& residual = measurement.residual;
  const Divergence& divergence = flux_->divergence();
  const double base = resolved.base;
  const double span = neighbours.back().lapse - neighbours.front().lapse;
  const Slab first_masses = divergence.integrate(*values_in(neighbours.front().frame).density);
  residual.add(1 / span, divergence.integrate(*values_in(neighbours.back().frame).density));
  residual.add(-1 / span, first_masses);
  const double change = flux_->norm(residual);
  SpanMeans means = average_over_span(resolved, neighbours, values_in);
  residual.add(-1, means.supply);
  Slab sharp = copy_of(residual);
  Slab outflows = flux_->balance(means.pattern_flux);
  residual.add(1, outflows);
  Slab time_error = flux_->balance(means.pattern_flux_error);

  const double precision = std::max(precisions.density, precisions.flow);
  FloorParts floor = resolved.of_pattern.floor(precision);
  // The points say little of the mass near a front that lies between two of them. At a jump, the
  // whole change is in doubt; the fourth power makes this vanish quickly for a resolved density.
  const double of_fronts = change * std::pow(2 * flux_->steepness(resolved.density), 4);
  floor[Limit::points] += of_fronts;
  floor[Limit::frames] = flux_->norm(time_error) + flux_->norm(means.supply_error);
  floor[Limit::values] +=
      2 * precision *
      (std::abs(base) * resolved.of_velocity.rounding + flux_->norm(first_masses) / span);
  floor[Limit::times] = change * 2 * precisions.time_rounding / span;
  figures.term_size = change + resolved.of_pattern.size;
  if (own.source != nullptr) figures.term_size += flux_->norm(divergence.integrate(*own.source));
  time_error.add(-1, means.supply_error);
  // Without a sharper reading to compare the scheme with, all of its error may keep its sign.
  double steady_error =
      floor[Limit::values] + floor[Limit::coordinates] +
      (sharp_differences_ ? resolved.of_pattern.dissipation + of_fronts : floor[Limit::points]);

  std::optional<double> unit_outflow;
  Field whole_flux = copy_of(means.pattern_flux);
  if (base != 0) {
    Slab balance = flux_->balance(means.velocity);
    add(whole_flux, base, means.velocity);
    outflows.add(base, balance);
    if (refine_divergence(resolved, means.velocity, residual, floor.total(), precisions.flow,
                          balance))
      unit_outflow = sum_of(balance);
    const double size = flux_->norm(balance);
    const Slab of_times = flux_->balance(means.velocity_error);
    const double error = resolved.of_velocity.floor(0).total() + flux_->norm(of_times);
    // An error is no larger than what was measured, unless the truth happens to cancel it.
    const double of_base = std::abs(base) * std::min(error, 2 * size);
    floor[resolved.base_limit] += of_base;
    figures.term_size += std::abs(base) * size;
    residual.add(base, balance);
    time_error.add(base, of_times);
    // Unless the scheme's own ∇·u was kept, the two readings do not show its error.
    if (unit_outflow || !sharp_differences_) steady_error += of_base;
  }
  if (sharp_differences_) sharp.add(1, sharp_balance(whole_flux, outflows));
  if (!sharp_differences_) sharp.assign(residual);
  ResidualReadings readings{copy_of(residual), std::move(sharp), std::move(time_error)};

  // A mesh's own differences are of first order, and would leave most exact data in doubt.
  if (geometry_.domain() == nullptr && flux_->norm(readings.sharp) < flux_->norm(residual))
    residual.assign(readings.sharp);
  if (rim_) {
    figures.of_ghosts =
        ratio(rim_->ghost_residual(residual, readings.sharp, whole_flux), figures.term_size);
    // The density and the velocity are copied apart, so their changes do not cancel.
    figures.ghost_outflow =
        geometry_.resolved().thickness() * (rim_->ghost_outflow(means.pattern_flux) +
                                            std::abs(base) * rim_->ghost_outflow(means.velocity));
    for (Slab* reading : {&readings.by_scheme, &readings.sharp, &readings.time_error})
      rim_->clear(*reading);
  }
  figures.set_residual(flux_->norm(residual), floor);
  if (figures.is_lone_frame) return unit_outflow;
  measurement.slow =
      measure_slow_figures(*flux_, masses, readings, steady_error, precisions.density);

  Field storage;
  const FlowFrame carried = resolved.values();
  outflows = flux_->balance(mass_flux(carried, storage));
  figures.travel = time_averages(neighbours).longest_step *
                   flux_->transport_rate(resolved.density, velocity(carried, storage), outflows);
  return unit_outflow;
}

}  // namespace divfree
