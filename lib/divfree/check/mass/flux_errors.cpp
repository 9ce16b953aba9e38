// The estimates that a FluxMeter makes of its own errors.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "divfree/arrays/pointwise.hpp"
#include "divfree/check/mass/box_balances.hpp"
#include "divfree/check/mass/flux_meter.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

Slab product(const Slab& a, const Slab& b) { return map_each(std::multiplies(), a, b); }

void replace_nan_by_zero(Slab& values) {
  set_each(
      values, [](double value) { return std::isnan(value) ? 0 : value; }, values);
}

/// A copy of the values with NaN where they have no volume. Collective.
Slab counted_copy(const Slab& values, const Slab& volumes) {
  return map_each([](double value, double volume) { return volume > 0 ? value : NAN; }, values,
                  volumes);
}

/// `counted` is a copy of the values with NaN where they do not count. Collective.
void smooth_counted(const NoiseFilter& filter, Slab counted, Slab& values) {
  filter.smooth(counted);
  set_each(
      values, [](double smooth, double value) { return std::isnan(smooth) ? value : smooth; },
      counted, values);
}

/// Smooths the values that have a volume if they are noisy, and returns the size of the noise.
/// Collective.
double smooth_if_noisy(const NoiseFilter& filter, const Slab& volumes, double precision,
                       Slab& values) {
  Slab counted = counted_copy(values, volumes);
  const double magnitude = extent_of(values, volumes).magnitude();
  const double noise =
      filter.roughness(counted, harmless_roughness(precision * magnitude / 2, magnitude)).noise;
  if (noise > 0) smooth_counted(filter, std::move(counted), values);
  return noise;
}

/// A central difference of a term t is off by h²t″ / 6, and twice that is allowed. The norm of h²t″
/// is at least ‖t‖ (hk)², which serves where the sides leave no room for a second difference.
void add_central_error(const TermNorms& norms, FluxTerms& terms) {
  const double hk = norms.slopes / norms.size;
  const double error = std::max(norms.size * hk * hk, norms.curvature) / 6;
  terms.truncation += 2 * error;
  // The most diffusive of the usual limiters, minmod, damps a wave by nearly as much.
  terms.dissipation += error;
}

/// Three norms of one component m of a flux.
struct ComponentNorms {
  double whole;
  double variation;  ///< Of m less its mean.
  double per_step;   ///< Of m over the local step.
};

/// Collective.
ComponentNorms norms_of(const Slab& flux, const Slab& volumes, const Slab& steps) {
  const auto [total_volume, sum, squares, squares_per_step] = sums_over<4>(
      [](double value, double volume, double step) {
        const double m = volume > 0 ? value : 0;
        const double per_step = volume > 0 ? value / step : 0;
        return std::array{volume, volume * m, volume * m * m, volume * per_step * per_step};
      },
      flux, volumes, steps);
  const double variance = sum_over(
      [mean = total_volume > 0 ? sum / total_volume : 0](double value, double volume) {
        return volume > 0 ? volume * (value - mean) * (value - mean) : 0;
      },
      flux, volumes);
  return {std::sqrt(squares), std::sqrt(variance), std::sqrt(squares_per_step)};
}

}  // namespace

Slab FluxMeter::counted(const Slab& density) const { return counted_copy(density, point_volumes_); }

double FluxMeter::remove_noise(Slab& density, double precision) const {
  return smooth_if_noisy(*scalar_filter_, point_volumes_, precision, density);
}

double FluxMeter::remove_noise(Field& flow, double precision) const {
  double noise = 0;
  for (std::size_t c = 0; c < flow.size(); ++c) {
    noise = std::max(
        noise, smooth_if_noisy(*component_filters_[c], value_volumes_[c], precision, flow[c]));
  }
  return noise;
}

void FluxMeter::smooth(Field& flux) const {
  for (std::size_t c = 0; c < flux.size(); ++c)
    smooth_counted(*component_filters_[c], counted_copy(flux[c], value_volumes_[c]), flux[c]);
}

Field FluxMeter::slopes(const Slab& means, int power) const {
  Field result = one_sided_.make_field();
  one_sided_divergence().subtract_gradient(means, result, GradientOn::all_values);
  const auto scaled = [power](double slope, double step) {
    return std::isnan(slope) ? 0 : slope * (power == 1 ? step : step * step);
  };
  for (std::size_t c = 0; c < result.size(); ++c)
    set_each(result[c], scaled, result[c], local_steps_[c]);
  exit_areas_.fill(result, 0);
  return result;
}

/// Adds the errors of one term t = ∂ₐmₐ, whose norm is `size`. The ratio of its slope to its size
/// gives the wavenumber k that the step h has to resolve.
void FluxMeter::add_grid_truncation(std::size_t component, const Slab& term, double size,
                                    FluxTerms& terms) const {
  Field second = slopes_of_term(term);
  const double of_slopes = norm_of_values(second);
  // Summed over the domain, the errors of the term leave c h² ∂ₐ²mₐ on the sides across its axis.
  // c is up to 1/6 on nodes, 1/3 on centres and 1/2 on faces, where the rim has only one layer to
  // the others' two. A share of all slopes on the whole rim covers schemes that average across.
  const double share_at_sides = location_ == Location::nodes   ? 1.0 / 6
                                : location_ == Location::faces ? 1
                                                               : 1.0 / 3;
  terms.outflow_error += share_at_sides * (own_rim_volumes_.magnitude(second, component) +
                                           rim_volumes_.magnitude(second) / 6);

  if (const std::optional<Stretching>& stretching = stretchings_[component]) {
    Field uneven = one_sided_.make_field();
    uneven[component] = product(second[component], stretching->growth);
    // Those errors have signs, and so mostly cancel in the sum.
    terms.outflow_error += std::abs(dot(uneven[component], value_volumes_[component])) / 3;
    terms.truncation += norm_of_values(uneven) + 2 * norm(product(term, stretching->skew));
  }

  // A one-sided difference is off by h t′ / 2, in the layer next to a side. A flow into a solid has
  // a steep t there, which must not excuse it, so the slope counts only as far as it is typical.
  const double share = steps_[component] / width_;
  terms.closure += std::min(near_sides_.norm(second), of_slopes * (std::sqrt(share) + 2 * share));

  Field third = std::move(second);
  for (std::size_t c = 0; c < third.size(); ++c)
    set_each(third[c], std::multiplies(), third[c], local_steps_[c]);
  exit_areas_.fill(third, NAN);
  Slab curvature = one_sided_balance(third);
  replace_nan_by_zero(curvature);
  add_central_error({size, of_slopes, norm(curvature)}, terms);
}

/// Uneven cells make an error in ∂ₖmₖ of hᵢhⱼ / hₖ times every ∂ᵢ∂ⱼmₖ, even where ∂ₖmₖ is zero. So
/// the truncation on a mesh is of first order.
void FluxMeter::add_mesh_truncation(const Field& flux, FluxTerms& terms) const {
  double curvature = 0;
  for (std::size_t a = 0; a < flux.size(); ++a) {
    for (std::size_t c = 0; c < flux.size(); ++c) {
      // The divergence of a field that has only m_c, and has it along a, is ∂ₐm_c.
      Slab derivative = per_volume(term(a, flux[c]));
      if (rings_ && rings_->radial == a) remove_widening(flux[c], derivative);
      derivative.add(1, blocked_[a]);
      Field second = slopes(derivative, 1);
      for_each_place(second, [&](std::size_t b, Index p) {
        second[b].values()[p] *= local_steps_[a].values()[p] / local_steps_[c].values()[p];
      });
      curvature = std::hypot(curvature, norm_of_values(second));
      terms.outflow_error += rim_volumes_.magnitude(second) / 2;
      // A node that is off along a moves the value of m_c by that slope.
      Slab moved = product(product(derivative, rows_.volumes), inverse_row_steps_[c]);
      replace_nan_by_zero(moved);
      terms.misplacement += rounding_.at(a) * norm(moved);
    }
  }
  // These factors cover jittered and graded meshes. Cell values average more of the error away.
  terms.truncation = curvature / (location_ == Location::nodes ? 2 : 5);
  terms.dissipation = ratio(curvature * curvature, 6 * terms.size);
}

FluxTerms FluxMeter::measure_terms(const Field& flux, bool with_errors) const {
  FluxTerms terms{.gross_outflow = exit_areas_.magnitude(flux)};
  double flux_norm = 0;
  double variation = 0;
  for (std::size_t c = 0; c < flux.size(); ++c) {
    const ComponentNorms norms = norms_of(flux[c], value_volumes_[c], local_steps_[c]);
    flux_norm = std::hypot(flux_norm, norms.whole);
    variation = std::hypot(variation, norms.variation);
    terms.rounding += norms.per_step;
    // Rounding changes each step by about as much as it does a coordinate.
    const double step_error = 1.5 * rounding_.at(c) * (sphere_ ? sphere_->meridian : 1);
    if (const std::optional<TermNorms> by_modes =
            one_sided_box_ ? one_sided_box_->norms_by_modes(c, flux[c]) : std::nullopt) {
      terms.size += by_modes->size;
      if (by_modes->size == 0 || !with_errors) continue;
      add_central_error(*by_modes, terms);
      terms.misplacement += step_error * by_modes->size / steps_[c];
      continue;
    }
    const Slab own = term(c, flux[c]);
    const double size = norm(own);
    terms.size += size;
    if (size == 0 || is_mesh_ || !with_errors) continue;
    add_grid_truncation(c, own, size, terms);
    if (step_error > 0)
      terms.misplacement += step_error * norm(product(own, inverse_row_steps_[c]));
  }
  if (is_mesh_ && with_errors) add_mesh_truncation(flux, terms);
  const double without_mean = std::max(terms.size, variation / rows_.longest_side);
  terms.size = std::max(terms.size, flux_norm / rows_.longest_side);
  // A mean of a few times the variation, as in a channel, is no offset.
  if (without_mean > 0) terms.dilution = std::max(1.0, terms.size / (3 * without_mean));
  return terms;
}

/// The flux through an opening that is n points wide is known to a share 1 / n. The narrower of the
/// inlet and the outlet has at least a quarter of the effective number of points of both.
double FluxMeter::outflow_margin(const Field& flux) const {
  // Where next to nothing crosses the sides, a leak must still matter beside the flow within.
  constexpr double least_share = 0.025;
  const double least =
      least_share * norm_of_values(flux) * std::sqrt(total_volume_) / rows_.longest_side;
  const double through = exit_areas_.magnitude(flux) / 2;
  if (flux.size() == 1 || through == 0) return least;
  const double points_across =
      std::pow(exit_areas_.effective_count(flux) / 4, 1 / static_cast<double>(flux.size() - 1));
  return least + through * with_higher_terms(1 / points_across);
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
    return sum_over(
        [](double mean, double volume) { return volume > 0 ? volume * std::abs(mean) : 0; }, means,
        rows_.volumes);
  };
  // A jump is placed to within half a cell, and its fourth differences sum to its height. Uneven
  // cells add an error of the order of h²ρ″ throughout.
  const Slab second = second_difference(per_volume(one_sided_divergence().integrate(density)));
  return {.bound = magnitude(second_difference(second)) / 2 + magnitude(second) / 6};
}

Extent FluxMeter::extent(const Slab& density) const { return extent_of(density, point_volumes_); }

double FluxMeter::steepness(const Slab& density) const {
  const Field changes = slopes(per_volume(one_sided_divergence().integrate(density)), 1);
  double change = 0;
  for (const double largest : largest_magnitudes(changes)) change = std::hypot(change, largest);
  const Extent values = extent(density);
  const bool exceeds_rounding = change > 1e-12 * values.magnitude();
  return exceeds_rounding ? std::min(0.5, change / values.width()) : 0;
}

/// The rate is ‖u · ∇ρ‖ / ‖ρ − mean ρ‖, with u · ∇ρ = ∇·(ρu) − ρ ∇·u.
double FluxMeter::transport_rate(const Slab& density, const Field& velocity,
                                 const Slab& flux_balance) const {
  Slab masses = one_sided_divergence().integrate(density);
  const Slab means = per_volume(masses);
  const double size = norm(masses);
  Slab advection = balance(velocity);
  set_each(
      advection, [](double of_flux, double rho, double of_flow) { return of_flux - rho * of_flow; },
      flux_balance, means, advection);
  masses.add(-sum_over(std::multiplies(), masses, is_balanced_) / total_volume_, rows_.volumes);
  const double pattern = norm(masses);
  // A pattern of under a hundred roundings of float32 may be only noise, which no flow carries.
  return pattern > 1e-5 * size ? norm(advection) / pattern : 0;
}

}  // namespace divfree
