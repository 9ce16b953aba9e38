#include "divfree/check/mass/mass_meter.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "divfree/arrays/field_sums.hpp"

namespace divfree {
namespace {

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

std::span<const double> local_values(const Slab& slab) { return slab.values(); }
std::span<const float> local_values(std::span<const float> values) { return values; }

/// Null where there are none, or a mesh is too large to fit a polynomial round each value.
std::shared_ptr<Differences> make_sharp_differences(const Geometry& geometry) {
  const ResolvedGeometry& resolved = geometry.resolved();
  if (resolved.grid.location == Location::faces) return nullptr;
  const Index most_fits = resolved.dimension == 2 ? 10'000 : 2'000;
  if (geometry.domain() == nullptr && count(resolved.scalar_shape()) > most_fits) return nullptr;
  std::vector<Orders> gradient;
  gradient.reserve(resolved.dimension);
  for (int c = 0; c < resolved.dimension; ++c)
    gradient.push_back(once_along(resolved.direction(c)));
  return make_differences(geometry, gradient);
}

}  // namespace

void FlowFigures::set_residual(double norm, const FloorParts& parts) {
  residual = ratio(norm, term_size);
  floor = parts;
  for (double& part : floor.parts) part = ratio(part, term_size);
}

MassMeter::MassMeter(const Geometry& geometry, FlowKind flow, Purpose purpose, bool was_projected)
    : geometry_(geometry),
      flow_kind_(flow),
      was_projected_(was_projected),
      integrate_(geometry.volumes()),
      volume_(sum_of(geometry.volumes())) {
  if (purpose == Purpose::density) total_error_.emplace(geometry);
  if (flow == FlowKind::none) return;
  flux_.emplace(geometry);
  reach_ = find_reach(geometry, flux_->constraint());
  if (geometry.states() != nullptr) obstacle_checksum_ = checksum(*geometry.states());
  if (purpose != Purpose::density) return;
  sharp_differences_ = make_sharp_differences(geometry);
  if (geometry.domain() != nullptr && flux_->is_open()) rim_.emplace(geometry, *flux_);
}

template <class Values>
DensityFigures MassMeter::measure_values(const Values& density, const Slab* reference,
                                         const MassPrecisions& precisions) const {
  DensityFigures figures{.totals = integrate_(density), .volume = volume_};
  figures.rounding = precisions.density / 2 *
                     (figures.totals.magnitude + std::abs(precisions.density_offset) * volume_);
  if (total_error_) figures.total_error = (*total_error_)(local_values(density));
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

Slab MassMeter::add_supply(const Slab& source, FlowFigures& figures) const {
  const double thickness = geometry_.resolved().thickness();
  Slab supply = flux_->divergence().integrate(source);
  figures.supply = thickness * sum_of(supply);
  const QuadratureError error = flux_->quadrature_error(source);
  figures.outflow_errors[Limit::points] +=
      thickness * (2 * std::abs(error.with_sign) + error.bound);
  return supply;
}

void MassMeter::add_net_outflow_floor(const Field& flux, FlowFigures& figures) const {
  if (!flux_->is_open()) return;
  figures.net_outflow_floor = figures.outflow_errors.total() +
                              geometry_.resolved().thickness() * flux_->outflow_margin(flux);
}

FlowMeasurement MassMeter::measure_divergence(const Field& flow, const MassPrecisions& precisions,
                                              const Slab* source) const {
  const Divergence& divergence = flux_->divergence();
  FlowFigures figures = measure_outflow(flow);
  Slab balance = flux_->balance(flow);
  figures.may_be_wind = source == nullptr && geometry_.resolved().metric().is_sphere();
  Field resolved = copy_of(flow);
  figures.flow_noise = flux_->remove_noise(resolved, precisions.flow);
  const FluxTerms terms = flux_->terms(resolved);
  const FluxTerms sizes = figures.flow_noise > 0 ? flux_->sizes(flow) : terms;
  figures.term_size = sizes.size;
  figures.dilution = sizes.dilution;
  const double thickness = geometry_.resolved().thickness();
  figures.outflow_errors[Limit::values] = thickness * precisions.flow * terms.gross_outflow;
  // On a mesh's nodes the outflow takes only values on the sides, so no difference spoils it.
  if (geometry_.domain() != nullptr || geometry_.resolved().grid.location != Location::nodes)
    figures.outflow_errors[Limit::points] = thickness * terms.outflow_error;
  if (source != nullptr) {
    const Slab supply = add_supply(*source, figures);
    balance.add(-1, supply);
    figures.term_size += flux_->norm(supply);
    figures.is_unmatchable = was_projected_ && flux_->is_unmatchable(balance);
  }
  add_net_outflow_floor(flow, figures);
  const std::vector<double> scales = divergence.component_scales(flow);
  figures.divergence = divergence.relative_divergence(balance, scales);
  figures.wall_crossing = flux_->wall_crossing(flow, std::ranges::max(scales));
  figures.set_residual(flux_->norm(balance), terms.floor(precisions.flow));
  // A value that is not finite must be a violation, even if it is in no balance.
  if (std::isinf(std::ranges::max(scales))) figures.residual = figures.divergence.value = NAN;
  return {figures, std::move(balance)};
}

BudgetEntry MassMeter::measure_budget(const Slab& density, const Field* flow) const {
  const Totals totals = integrate_(density);
  BudgetEntry entry{.total = totals.sum,
                    .magnitude = totals.magnitude,
                    .balanced_mass = totals.sum,
                    .obstacle_checksum = obstacle_checksum_};
  if (flow == nullptr) return entry;
  // A check can say that it cannot judge, but a target from such a budget would simply be wrong.
  reach_.require_enough();
  entry.balanced_mass =
      geometry_.resolved().thickness() * sum_of(flux_->divergence().integrate(density));
  Field storage;
  entry.outflow = measure_outflow(mass_flux({&density, flow}, storage)).outflow;
  return entry;
}

}  // namespace divfree
