#include "divfree/check/mass/mass_meter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace divfree {
namespace {

/// Collective.
double sum_of(const Slab& values) {
  return values.comm().sum(std::reduce(values.values().begin(), values.values().end()));
}

/// A sum of whole numbers, which is exact and so the same on any number of ranks. Each point has a
/// scrambled factor, so that an obstacle cannot shift without changing the sum. Collective.
double checksum(const Slab& states) {
  constexpr Index prime = 1'000'003;  // Its cube fits in 64 bits.
  const Index first = states.planes().begin * states.plane_size();
  double sum = 0;
  for (Index p = 0; p < states.size(); ++p) {
    const Index k = (first + p) % prime + 1;
    sum += states.values()[p] * static_cast<double>(k * k * k % prime);
  }
  return states.comm().sum(sum);
}

/// A quotient in which 0 / 0 is 0.
double ratio(double part, double whole) { return part == 0 ? 0 : part / whole; }

std::span<const double> local_values(const Slab& slab) { return slab.values(); }
std::span<const float> local_values(std::span<const float> values) { return values; }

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

}  // namespace

MassMeter::MassMeter(const Geometry& geometry, FlowKind flow)
    : geometry_(geometry),
      flow_kind_(flow),
      integrate_(geometry.volumes()),
      volume_(sum_of(geometry.volumes())) {
  if (flow == FlowKind::none) return;
  flux_.emplace(geometry);
  reach_ = find_reach(geometry, flux_->constraint());
  if (geometry.states() != nullptr) obstacle_checksum_ = checksum(*geometry.states());
}

template <class Values>
DensityFigures MassMeter::measure_values(const Values& density, const Slab* reference,
                                         const MassPrecisions& precisions) const {
  DensityFigures figures{.totals = integrate_(density), .volume = volume_};
  figures.rounding = precisions.density / 2 *
                     (figures.totals.magnitude + std::abs(precisions.density_offset) * volume_);
  if (reference != nullptr) {
    figures.reference = integrate_(*reference);
    figures.rounding += precisions.reference / 2 * figures.reference.magnitude;
  }
  if (figures.totals.lowest >= 0) return figures;

  const auto values = local_values(density);
  const std::span<const double> volumes = geometry_.volumes().values();
  Peak lowest;
  Index lowest_point = 0;
  double count = 0;
  for (Index p = 0; p < std::ssize(values); ++p) {
    const double value = volumes[p] > 0 ? values[p] : 0;
    count += value < 0 ? 1 : 0;
    if (-value > lowest.value) {
      lowest.value = -value;
      lowest_point = p;
    }
  }
  if (count > 0) lowest.place = geometry_.position(lowest_point);
  figures.negative_count = static_cast<Index>(geometry_.comm().sum(count));
  figures.most_negative = highest(geometry_.comm(), lowest);
  return figures;
}

DensityFigures MassMeter::measure_density(const Slab& density, const Slab* reference,
                                          const MassPrecisions& precisions) const {
  return measure_values(density, reference, precisions);
}

DensityFigures MassMeter::measure_density(std::span<const float> density, const Slab* reference,
                                          const MassPrecisions& precisions) const {
  return measure_values(density, reference, precisions);
}

const Field& MassMeter::mass_flux(const FlowFrame& frame, Field& storage) const {
  if (flow_kind_ == FlowKind::momentum) return *frame.flow;
  storage = flux_->mass_flux(*frame.flow, *frame.density);
  return storage;
}

FlowFigures MassMeter::measure_outflow(const Field& flux) const {
  return {.reach = reach_,
          .obstacle_checksum = obstacle_checksum_,
          .outflow = geometry_.resolved().thickness() * flux_->outflow(flux)};
}

FlowMeasurement MassMeter::measure_divergence(const Field& flow,
                                              const MassPrecisions& precisions) const {
  FlowFigures figures = measure_outflow(flow);
  Slab balance = flux_->balance(flow);
  const FluxTerms terms = flux_->terms(flow);
  const std::vector<double> scales = flux_->constraint().divergence().component_scales(flow);
  const double floor = terms.truncation + terms.closure + 2 * precisions.flow * terms.rounding;
  figures.divergence = flux_->constraint().divergence().relative_divergence(balance, scales);
  figures.residual = {ratio(flux_->norm(balance), terms.size), ratio(floor, terms.size)};
  figures.has_residual = true;
  figures.term_size = terms.size;
  // A value that is not finite must be a violation, even if it is in no balance.
  if (std::isinf(std::ranges::max(scales))) figures.residual.value = figures.divergence.value = NAN;
  return {figures, std::move(balance)};
}

FlowMeasurement MassMeter::measure_continuity(Index frame, std::span<const TimeWeight> neighbours,
                                              const FlowFrames& values_in,
                                              const MassPrecisions& precisions) const {
  const FlowFrame own = values_in(frame);
  const double thickness = geometry_.resolved().thickness();
  Field storage;
  const Field& flux = mass_flux(own, storage);
  const FluxTerms terms = flux_->terms(flux);
  FlowMeasurement measurement{measure_outflow(flux), flux_->constraint().make_balance()};
  FlowFigures& figures = measurement.figures;
  figures.balanced_mass =
      thickness * sum_of(flux_->constraint().divergence().integrate(*own.density));
  figures.gross_outflow = thickness * terms.gross_outflow;
  // In a closed domain the sum itself must be conserved, however well it stands for the integral.
  if (flux_->is_open()) {
    figures.outflow_error =
        thickness * (terms.outflow_error + precisions.flow * terms.gross_outflow);
    figures.quadrature_error = thickness * flux_->quadrature_error(*own.density);
  }
  if (!neighbours.empty()) {
    add_continuity_residual(neighbours, values_in, flux, terms,
                            std::max(precisions.density, precisions.flow), measurement);
  }
  return measurement;
}

/// Over the span of the frames, the mass of each control volume must fall by the time integral of
/// its outflow. The residual is what is left of that balance, divided by the span.
void MassMeter::add_continuity_residual(std::span<const TimeWeight> neighbours,
                                        const FlowFrames& values_in, const Field& own_flux,
                                        const FluxTerms& terms, double precision,
                                        FlowMeasurement& measurement) const {
  auto& [figures, residual] = measurement;
  const SparseConstraint& constraint = flux_->constraint();
  const FlowFrame own = values_in(std::ranges::find(neighbours, 0.0, &TimeWeight::lapse)->frame);
  const double span = neighbours.back().lapse - neighbours.front().lapse;
  const Slab first_masses =
      constraint.divergence().integrate(*values_in(neighbours.front().frame).density);
  residual.add(1 / span,
               constraint.divergence().integrate(*values_in(neighbours.back().frame).density));
  residual.add(-1 / span, first_masses);
  const double change = flux_->norm(residual);

  const TimeAverages average = time_averages(neighbours);
  Slab time_error = constraint.make_balance();
  for (std::size_t k = 0; k < neighbours.size(); ++k) {
    const bool is_own = neighbours[k].lapse == 0;
    Field storage;
    const Slab outflows =
        flux_->balance(is_own ? own_flux : mass_flux(values_in(neighbours[k].frame), storage));
    residual.add(average.fine[k], outflows);
    time_error.add(average.fine[k] - average.coarse[k], outflows);
    if (!is_own) continue;
    const bool is_momentum = flow_kind_ == FlowKind::momentum;
    if (is_momentum) storage = flux_->velocity(*own.flow, *own.density);
    figures.travel =
        average.longest_step *
        flux_->transport_rate(*own.density, is_momentum ? storage : *own.flow, outflows);
  }

  // The points say little of the mass near a front that lies between two of them. At a jump, the
  // whole change is in doubt; the fourth power makes this vanish quickly for a resolved density.
  const double unresolved = change * std::pow(2 * flux_->steepness(*own.density), 4);
  const double rounding = 2 * precision * (terms.rounding + flux_->norm(first_masses) / span);
  const double floor =
      flux_->norm(time_error) + terms.truncation + terms.closure + unresolved + rounding;
  figures.has_residual = true;
  figures.term_size = change + terms.size;
  figures.residual = {ratio(flux_->norm(residual), figures.term_size),
                      ratio(floor, figures.term_size)};
}

BudgetEntry MassMeter::measure_budget(const Slab& density, const Field* flow) const {
  BudgetEntry entry{.total = integrate_(density).sum, .obstacle_checksum = obstacle_checksum_};
  if (flow == nullptr) return entry;
  // A check can say that it cannot judge, but a target from such a budget would simply be wrong.
  reach_.require_enough();
  Field storage;
  entry.outflow = measure_outflow(mass_flux({&density, flow}, storage)).outflow;
  return entry;
}

}  // namespace divfree
