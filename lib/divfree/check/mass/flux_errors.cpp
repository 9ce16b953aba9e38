// The estimates that a FluxMeter makes of its own errors.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "divfree/check/mass/flux_meter.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

/// Σ weight · |value| over the positive weights. Collective.
double weighted_magnitude(const Slab& values, const Slab& weights) {
  double sum = 0;
  for (Index p = 0; p < values.size(); ++p) {
    const double weight = weights.values()[p];
    if (weight > 0) sum += weight * std::abs(values.values()[p]);
  }
  return values.comm().sum(sum);
}

double weighted_magnitude(const Field& values, const Field& weights) {
  double sum = 0;
  for (std::size_t c = 0; c < values.size(); ++c) sum += weighted_magnitude(values[c], weights[c]);
  return sum;
}

/// The mean under the positive weights. Collective.
double mean_of(const Slab& values, const Slab& weights) {
  std::array<double, 2> sums{};
  for (Index p = 0; p < values.size(); ++p) {
    const double weight = weights.values()[p];
    if (weight > 0) sums = {sums[0] + weight * values.values()[p], sums[1] + weight};
  }
  values.comm().sum_each(sums);
  return sums[1] > 0 ? sums[0] / sums[1] : 0;
}

Slab product(const Slab& a, const Slab& b) {
  Slab result(a.comm(), a.shape());
  std::ranges::transform(a.values(), b.values(), result.values().begin(), std::multiplies());
  return result;
}

/// `counted` is a copy of the values with NaN where they do not count. Collective.
void smooth_counted(const NoiseFilter& filter, Slab counted, Slab& values) {
  filter.smooth(counted);
  for (Index p = 0; p < values.size(); ++p) {
    if (!std::isnan(counted.values()[p])) values.values()[p] = counted.values()[p];
  }
}

/// Smooths the values if they are noisy, and returns the size of the noise. `counted` is a copy of
/// them with NaN where they do not count. Collective.
double smooth_if_noisy(const NoiseFilter& filter, Slab counted, double precision, Slab& values) {
  double magnitude = 0;
  for (const double value : counted.values()) magnitude = std::fmax(magnitude, std::abs(value));
  magnitude = values.comm().max(magnitude);
  const double noise =
      filter.roughness(counted, harmless_roughness(precision * magnitude / 2, magnitude)).noise;
  if (noise > 0) smooth_counted(filter, std::move(counted), values);
  return noise;
}

}  // namespace

Slab FluxMeter::counted(const Slab& density) const {
  Slab result(density.comm(), density.shape());
  std::ranges::transform(density.values(), point_volumes_.values(), result.values().begin(),
                         [](double value, double volume) { return volume > 0 ? value : NAN; });
  return result;
}

double FluxMeter::remove_noise(Slab& density, double precision) const {
  return smooth_if_noisy(*scalar_filter_, counted(density), precision, density);
}

double FluxMeter::remove_noise(Field& flow, double precision) const {
  Field marked;
  // Without a medium, the mass flux is the flow with NaN where it does not count.
  static_cast<void>(one_sided_.divergence().mass_flux(flow, marked));
  double noise = 0;
  for (std::size_t c = 0; c < flow.size(); ++c) {
    noise = std::max(
        noise, smooth_if_noisy(*component_filters_[c], std::move(marked[c]), precision, flow[c]));
  }
  return noise;
}

void FluxMeter::smooth(Field& flux) const {
  Field marked;
  static_cast<void>(one_sided_.divergence().mass_flux(flux, marked));
  for (std::size_t c = 0; c < flux.size(); ++c)
    smooth_counted(*component_filters_[c], std::move(marked[c]), flux[c]);
}

Field FluxMeter::slopes(const Slab& means, int power) const {
  Field result = one_sided_.make_field();
  one_sided_.divergence().subtract_gradient(means, result, GradientOn::all_values);
  for_each_place(result, [&](std::size_t c, Index p) {
    const double step = local_steps_[c].values()[p];
    double& slope = result[c].values()[p];
    slope = std::isnan(slope) || exit_areas_[c].values()[p] > 0
                ? 0
                : slope * (power == 1 ? step : step * step);
  });
  return result;
}

/// Adds the errors of one term t = ∂ₐmₐ, whose norm is `size`. The ratio of its slope to its size
/// gives the wavenumber k that the step h has to resolve.
void FluxMeter::add_grid_truncation(std::size_t component, const Slab& term, double size,
                                    FluxTerms& terms) const {
  Field second = slopes_of_term(term);
  const double hk = one_sided_.norm().of(second, 1) / size;
  // Summed over the domain, the errors of the term leave c h² ∂ₐ²mₐ on the sides across its axis.
  // c is up to 1/6 on nodes, 1/3 on centres and 1/2 on faces, where the rim has only one layer to
  // the others' two. A share of all slopes on the whole rim covers schemes that average across.
  const double share_at_sides = location_ == Location::nodes   ? 1.0 / 6
                                : location_ == Location::faces ? 1
                                                               : 1.0 / 3;
  terms.outflow_error +=
      share_at_sides * (weighted_magnitude(second[component], own_rim_volumes_[component]) +
                        weighted_magnitude(second, rim_volumes_) / 6);

  // A central difference is off by h²t″ / 6, and twice that is allowed. The norm of h²t″ is at
  // least size (hk)², which serves where the sides leave no room for a second difference.
  Field third = one_sided_.make_field();
  for_each_place(third, [&](std::size_t c, Index p) {
    third[c].values()[p] =
        exit_areas_[c].values()[p] > 0 ? NAN : second[c].values()[p] * local_steps_[c].values()[p];
  });
  Slab curvature = one_sided_balance(third);
  for (double& value : curvature.values()) value = std::isnan(value) ? 0 : value;
  const double central_error = std::max(size * hk * hk, norm(curvature)) / 6;
  terms.truncation += 2 * central_error;
  // The most diffusive of the usual limiters, minmod, damps a wave by nearly as much.
  terms.dissipation += central_error;
  if (const std::optional<Stretching>& stretching = stretchings_[component]) {
    Field uneven = one_sided_.make_field();
    uneven[component] = product(second[component], stretching->growth);
    // Those errors have signs, and so mostly cancel in the sum.
    terms.outflow_error += std::abs(dot(uneven[component], value_volumes_[component])) / 3;
    terms.truncation += one_sided_.norm().of(uneven, 1) + 2 * norm(product(term, stretching->skew));
  }

  // A one-sided difference is off by h t′ / 2, in the layer next to a side. A flow into a solid has
  // a steep t there, which must not excuse it, so the slope counts only as far as it is typical.
  for (std::size_t c = 0; c < second.size(); ++c) second[c] = product(second[c], near_sides_[c]);
  const double share = steps_[component] / width_;
  terms.closure +=
      std::min(one_sided_.norm().of(second, 1), size * hk * (std::sqrt(share) + 2 * share));
}

/// Uneven cells make an error in ∂ₖmₖ of hᵢhⱼ / hₖ times every ∂ᵢ∂ⱼmₖ, even where ∂ₖmₖ is zero. So
/// the truncation on a mesh is of first order.
void FluxMeter::add_mesh_truncation(const Field& flux, FluxTerms& terms) const {
  Field alone = one_sided_.make_field();
  double curvature = 0;
  for (std::size_t a = 0; a < flux.size(); ++a) {
    for (std::size_t c = 0; c < flux.size(); ++c) {
      // The divergence of a field that has only m_c, and has it along a, is ∂ₐm_c.
      alone[a].assign(flux[c]);
      Slab derivative = per_volume(one_sided_balance(alone));
      if (rings_ && rings_->radial == a) remove_widening(flux[c], derivative);
      derivative.add(1, blocked_[a]);
      Field second = slopes(derivative, 1);
      for_each_place(second, [&](std::size_t b, Index p) {
        second[b].values()[p] *= local_steps_[a].values()[p] / local_steps_[c].values()[p];
      });
      curvature = std::hypot(curvature, one_sided_.norm().of(second, 1));
      terms.outflow_error += weighted_magnitude(second, rim_volumes_) / 2;
      // A node that is off along a moves the value of m_c by that slope.
      Slab moved = product(product(derivative, rows_.volumes), inverse_row_steps_[c]);
      for (double& value : moved.values()) value = std::isnan(value) ? 0 : value;
      terms.misplacement += rounding_.at(a) * norm(moved);
    }
    alone[a].fill(0);
  }
  // These factors cover jittered and graded meshes. Cell values average more of the error away.
  terms.truncation = curvature / (location_ == Location::nodes ? 2 : 5);
  terms.dissipation = ratio(curvature * curvature, 6 * terms.size);
}

FluxTerms FluxMeter::measure_terms(const Field& flux, bool with_errors) const {
  FluxTerms terms{.gross_outflow = weighted_magnitude(flux, exit_areas_)};
  const WeightedNorm& weights = one_sided_.norm();
  Field alone = one_sided_.make_field();
  double flux_norm = 0;
  double variation = 0;
  for (std::size_t c = 0; c < flux.size(); ++c) {
    alone[c].assign(flux[c]);
    const Slab term = one_sided_balance(alone);
    flux_norm = std::hypot(flux_norm, weights.of(alone, 1));
    const double mean = mean_of(flux[c], value_volumes_[c]);
    for (double& value : alone[c].values()) value -= mean;
    variation = std::hypot(variation, weights.of(alone, 1));
    std::ranges::transform(flux[c].values(), local_steps_[c].values(), alone[c].values().begin(),
                           std::divides());
    terms.rounding += weights.of(alone, 1);
    alone[c].fill(0);
    const double size = norm(term);
    terms.size += size;
    if (size == 0 || is_mesh_ || !with_errors) continue;
    add_grid_truncation(c, term, size, terms);
    // Rounding changes each step by about as much as it does a coordinate.
    terms.misplacement += 1.5 * rounding_.at(c) * (sphere_ ? sphere_->meridian : 1) *
                          norm(product(term, inverse_row_steps_[c]));
  }
  if (is_mesh_ && with_errors) add_mesh_truncation(flux, terms);
  const double without_mean = std::max(terms.size, variation / rows_.longest_side);
  terms.size = std::max(terms.size, flux_norm / rows_.longest_side);
  // A mean of a few times the variation, as in a channel, is no offset.
  if (without_mean > 0) terms.dilution = std::max(1.0, terms.size / (3 * without_mean));
  return terms;
}

QuadratureError FluxMeter::quadrature_error(const Slab& density) const {
  if (scalar_lines_) {
    QuadratureError error = grid_quadrature_error(*scalar_lines_, location_, counted(density),
                                                  point_volumes_, rounding_);
    if (rings_) error.bound += quadrature_error_of_rings(density);
    if (sphere_) error.bound += quadrature_error_of_bands(density);
    return error;
  }
  const auto second_difference = [&](const Slab& means) {
    return per_volume(one_sided_balance(slopes(means, 2)));
  };
  const auto magnitude = [&](const Slab& means) {
    return weighted_magnitude(means, rows_.volumes);
  };
  // A jump is placed to within half a cell, and its fourth differences sum to its height. Uneven
  // cells add an error of the order of h²ρ″ throughout.
  const Slab second = second_difference(per_volume(one_sided_.divergence().integrate(density)));
  return {.bound = magnitude(second_difference(second)) / 2 + magnitude(second) / 6};
}

Extent FluxMeter::extent(const Slab& density) const {
  Extent own;
  for (Index p = 0; p < density.size(); ++p) {
    if (point_volumes_.values()[p] > 0) own.add({density.values()[p], density.values()[p]});
  }
  return own.over_all_ranks(density.comm());
}

double FluxMeter::steepness(const Slab& density) const {
  const Field changes = slopes(per_volume(one_sided_.divergence().integrate(density)), 1);
  double change = 0;
  for (const double largest : largest_magnitudes(changes)) change = std::hypot(change, largest);
  const Extent values = extent(density);
  const bool exceeds_rounding = change > 1e-12 * values.magnitude();
  return exceeds_rounding ? std::min(0.5, change / values.width()) : 0;
}

/// The rate is ‖u · ∇ρ‖ / ‖ρ − mean ρ‖, with u · ∇ρ = ∇·(ρu) − ρ ∇·u.
double FluxMeter::transport_rate(const Slab& density, const Field& velocity,
                                 const Slab& flux_balance) const {
  Slab masses = one_sided_.divergence().integrate(density);
  const Slab means = per_volume(masses);
  const double size = norm(masses);
  Slab advection = balance(velocity);
  for (Index r = 0; r < advection.size(); ++r)
    advection.values()[r] = flux_balance.values()[r] - means.values()[r] * advection.values()[r];
  masses.add(-dot(masses, is_balanced_) / total_volume_, rows_.volumes);
  const double pattern = norm(masses);
  // A pattern of under a hundred roundings of float32 may be only noise, which no flow carries.
  return pattern > 1e-5 * size ? norm(advection) / pattern : 0;
}

}  // namespace divfree
