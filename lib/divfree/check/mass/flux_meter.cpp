#include "divfree/check/mass/flux_meter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "divfree/operators/make_constraint.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

/// Coefficients of a difference, times the step, are of order 1. Any below this are rounding.
constexpr double negligible_coefficient = 1e-6;

Discretisation discretise_one_sided(const Geometry& geometry) {
  if (geometry.domain() == nullptr) return discretise(geometry, by_volumes);
  Grid grid = geometry.domain()->grid();
  for (Axis& axis : grid.axes) axis.ends.fill(Ends::numpy);
  return discretise(Domain(geometry.comm(), grid), geometry.scheme(), geometry.obstacles(),
                    by_volumes);
}

/// A grid's largest step along each axis. A mesh gets the side of a node's average share of it.
std::vector<double> characteristic_steps(const Geometry& geometry) {
  if (const Domain* domain = geometry.domain()) {
    std::vector<double> steps;
    for (const Axis& axis : domain->grid().axes) {
      const std::vector<double>& edges = axis.edges();
      double& step = steps.emplace_back();
      for (std::size_t k = 1; k < edges.size(); ++k) step = std::max(step, edges[k] - edges[k - 1]);
    }
    return steps;
  }
  const std::span<const double> volumes = geometry.volumes().values();
  const double volume = geometry.comm().sum(std::reduce(volumes.begin(), volumes.end())) /
                        geometry.resolved().thickness();
  const auto nodes = static_cast<double>(geometry.mesh()->mesh.points.size());
  const int dimension = geometry.resolved().dimension;
  std::vector<double> steps(dimension, std::pow(volume / nodes, 1.0 / dimension));
  return steps;
}

/// A face on a side starts with its cell's value, which lies midway between it and the next face.
/// Twice that value, less the next face's, continues the scalar linearly.
TensorProduct side_extrapolation(const Comm& comm, const Grid& grid, int c) {
  const Shape shape = grid.component_shape(c);
  std::vector<Stencil> factors;
  for (int a = 0; a < grid.dimension(); ++a) factors.push_back(Stencil::identity(shape.at(a)));
  const Axis& axis = grid.axes[c];
  const Index n = shape.at(c);
  if (!axis.is_periodic() && n > 2) {
    const double low = axis.faces == Faces::high ? 0 : 1;
    const double high = axis.faces == Faces::low ? 0 : 1;
    factors[c] =
        factors[c] +
        Stencil(n, n, {{0, 0, low}, {0, 1, -low}, {n - 1, n - 1, high}, {n - 1, n - 2, -high}});
  }
  return {comm, factors};
}

/// Calls visit(component, place) for each of this rank's values.
template <class Visit>
void for_each_place(const Field& field, const Visit& visit) {
  for (std::size_t c = 0; c < field.size(); ++c) {
    for (Index p = 0; p < field[c].size(); ++p) visit(c, p);
  }
}

/// Σ weight · |value| over the positive weights. Collective.
double weighted_magnitude(const Field& values, const Field& weights) {
  double sum = 0;
  for_each_place(values, [&](std::size_t c, Index p) {
    const double weight = weights[c].values()[p];
    if (weight > 0) sum += weight * std::abs(values[c].values()[p]);
  });
  return values[0].comm().sum(sum);
}

}  // namespace

FluxMeter::ControlVolumes::ControlVolumes(const Discretisation& parts, bool with_sections)
    : volumes(parts.layout.comm(), parts.balance_shape) {
  std::ranges::transform(parts.rows, volumes.values().begin(), &Discretisation::Row::volume);
  for (int d = 0; with_sections && d < parts.layout.components(); ++d) {
    Slab& areas = sections.emplace_back(volumes.comm(), volumes.shape());
    for (Index r = 0; r < areas.size(); ++r) areas.values()[r] = parts.rows[r].sections.at(d);
  }
  // The greatest x, y and z, and then the least with their signs turned.
  std::array<double, 6> ends{};
  ends.fill(-std::numeric_limits<double>::infinity());
  for (const Discretisation::Row& row : parts.rows) {
    for (int d = 0; d < 3 && row.volume > 0; ++d) {
      ends.at(d) = std::max(ends.at(d), row.place.at(d));
      ends.at(d + 3) = std::max(ends.at(d + 3), -row.place.at(d));
    }
  }
  volumes.comm().max_each(ends);
  longest_side = std::max({ends[0] + ends[3], ends[1] + ends[4], ends[2] + ends[5]});
}

FluxMeter::FluxMeter(const Geometry& geometry)
    : FluxMeter(geometry, discretise_one_sided(geometry)) {}

FluxMeter::FluxMeter(const Geometry& geometry, Discretisation one_sided)
    : is_mesh_(geometry.domain() == nullptr),
      rows_(one_sided, is_mesh_),
      one_sided_(std::move(one_sided)),
      is_balanced_(per_volume(rows_.volumes)),
      total_volume_(dot(rows_.volumes, is_balanced_)),
      width_(std::pow(total_volume_, 1.0 / geometry.resolved().dimension)),
      steps_(characteristic_steps(geometry)),
      local_steps_(one_sided_.make_field()),
      exit_areas_(one_sided_.make_field()),
      rim_volumes_(one_sided_.make_field()) {
  rows_.longest_side = std::max(rows_.longest_side, std::ranges::max(steps_));
  for (std::size_t c = 0; c < steps_.size(); ++c) local_steps_[c].fill(steps_[c]);
  if (is_mesh_) {
    find_mesh_steps();
    find_blocked_rows();
  } else {
    prepare_grid(geometry);
  }
  find_open_sides();
}

void FluxMeter::prepare_grid(const Geometry& geometry) {
  const Grid& grid = geometry.domain()->grid();
  is_uniform_grid_ = std::ranges::all_of(grid.axes, &Axis::is_uniform);
  is_on_grid_nodes_ = grid.location == Location::nodes;
  if (!is_uniform_grid_) stretched_axes_ = grid.axes;
  for (int c = 0; grid.location == Location::faces && c < grid.dimension(); ++c)
    to_sides_.push_back(side_extrapolation(geometry.comm(), grid, c));
  const bool has_smooth_end = std::ranges::any_of(
      grid.axes, [](const Axis& axis) { return axis.has_smooth_end(0) || axis.has_smooth_end(1); });
  if (has_smooth_end && geometry.scheme() != Scheme::staggered && geometry.scheme() != Scheme::box)
    with_smooth_ends_.emplace(discretise(geometry, by_volumes));
}

/// A step is a control volume over its section. A thin cell that lies askew is thin in every
/// section, so its steps are then stretched until they fill half of its volume.
void FluxMeter::find_mesh_steps() {
  const auto at_values = [&](const Slab& rows) {
    Slab values(rows.comm(), local_steps_[0].shape());
    one_sided_.point_view()->multiplier(rows, values);
    return values;
  };
  const Slab volumes = at_values(rows_.volumes);
  const Slab shares = at_values(is_balanced_);
  for (std::size_t c = 0; c < steps_.size(); ++c) {
    const Slab sections = at_values(rows_.sections[c]);
    for (Index p = 0; p < volumes.size(); ++p) {
      if (volumes.values()[p] > 0 && sections.values()[p] > 0)
        local_steps_[c].values()[p] = volumes.values()[p] / sections.values()[p];
    }
  }
  for (Index p = 0; p < volumes.size(); ++p) {
    if (volumes.values()[p] == 0) continue;
    double slack = volumes.values()[p] / shares.values()[p];
    for (const Slab& steps : local_steps_) slack /= steps.values()[p];
    for (Slab& steps : local_steps_) steps.values()[p] *= std::max(1.0, slack / 2);
  }
  rows_.sections.clear();
}

void FluxMeter::find_blocked_rows() {
  for (std::size_t a = 0; a < steps_.size(); ++a) {
    Field uniform = one_sided_.make_field();
    uniform[a].fill(steps_[a]);
    for (double& value : blocked_.emplace_back(per_volume(one_sided_balance(uniform))).values())
      value = std::abs(value) > negligible_coefficient ? NAN : 0;
  }
}

void FluxMeter::find_open_sides() {
  for (const SideFlux& side : one_sided_.divergence().side_fluxes(exit_areas_)) {
    has_sides_ = has_sides_ || side.kind != Side::periodic;
    is_open_ = is_open_ || (side.kind != Side::periodic && !is_wall(side.kind));
  }
  // The sum of all balances is the net outflow, so the gradient of a constant is 0 except at the
  // values through which mass can leave.
  one_sided_.divergence().subtract_gradient(is_balanced_, exit_areas_, GradientOn::all_values);
  Field marks = one_sided_.make_field();
  for_each_place(exit_areas_, [&](std::size_t c, Index p) {
    double& exit = exit_areas_[c].values()[p];
    const bool is_exit = std::abs(exit) * local_steps_[c].values()[p] > negligible_coefficient;
    exit = is_exit ? std::abs(exit) : 0;
    if (is_exit) marks[c].values()[p] = NAN;
  });
  // NaN spreads to the balances that the marked values enter, and from there to their other values.
  one_sided_.divergence().subtract_gradient(one_sided_balance(marks), rim_volumes_,
                                            GradientOn::all_values);
  for_each_value(rim_volumes_,
                 [](Index /*number*/, double& value) { value = std::isnan(value) ? 1 : 0; });
  one_sided_.norm().multiply_by_weights(exit_areas_);
  one_sided_.norm().multiply_by_weights(rim_volumes_);
}

Field FluxMeter::density_at_values(const Slab& density) const {
  Field values = one_sided_.interpolate(density);
  for (std::size_t c = 0; c < to_sides_.size(); ++c) {
    Slab continued(density.comm(), values[c].shape());
    to_sides_[c].apply(values[c], continued);
    values[c] = std::move(continued);
  }
  return values;
}

Field FluxMeter::mass_flux(const Field& velocity, const Slab& density) const {
  Field flux = density_at_values(density);
  for_each_place(flux,
                 [&](std::size_t c, Index p) { flux[c].values()[p] *= velocity[c].values()[p]; });
  return flux;
}

Field FluxMeter::velocity(const Field& mass_flux, const Slab& density) const {
  Field result = density_at_values(density);
  for_each_place(result, [&](std::size_t c, Index p) {
    double& value = result[c].values()[p];
    value = value == 0 ? 0 : mass_flux[c].values()[p] / value;
  });
  return result;
}

Slab FluxMeter::balance(const Field& flux) const {
  Slab result = constraint().make_balance();
  constraint().divergence().apply(flux, result);
  return result;
}

Slab FluxMeter::one_sided_balance(const Field& flux) const {
  Slab result = one_sided_.make_balance();
  one_sided_.divergence().apply(flux, result);
  return result;
}

double FluxMeter::outflow(const Field& flux) const {
  double total = 0;
  for (const SideFlux& side : one_sided_.divergence().side_fluxes(flux))
    total += is_wall(side.kind) || side.kind == Side::periodic ? 0 : side.outflow;
  return total;
}

Slab FluxMeter::per_volume(const Slab& integrals) const {
  Slab means = one_sided_.make_balance();
  std::ranges::transform(
      integrals.values(), rows_.volumes.values(), means.values().begin(),
      [](double integral, double volume) { return volume == 0 ? 0 : integral / volume; });
  return means;
}

double FluxMeter::norm(const Slab& integrals) const {
  return std::sqrt(dot(integrals, per_volume(integrals)));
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

/// Adds the errors of one term ∂ₐmₐ, whose norm is `size`. The ratio of its slope to its size gives
/// the wavenumber k that the step h has to resolve.
void FluxMeter::add_grid_truncation(std::size_t component, const Slab& term, double size,
                                    FluxTerms& terms) const {
  const Field second = slopes(per_volume(term), 1);
  const double hk = one_sided_.norm().of(second, 1) / size;
  // A central difference is off by (hk)² / 6. Twice that allows for a spectrum of wavenumbers.
  terms.truncation += size * hk * hk / 3;
  // A one-sided difference is off by hk / 2, on a share h / width of the volume.
  const double share = has_sides_ ? steps_[component] / width_ : 0;
  terms.closure += size * hk * (std::sqrt(share) + 2 * share);
  // The flux through a side is off by 3h² m″ / 8 where it is extrapolated, and by at most a third
  // of that on nodes. The rim has two layers of h² m″.
  terms.outflow_error += weighted_magnitude(second, rim_volumes_) / (is_on_grid_nodes_ ? 6 : 2);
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
      derivative.add(1, blocked_[a]);
      Field second = slopes(derivative, 1);
      for_each_place(second, [&](std::size_t b, Index p) {
        second[b].values()[p] *= local_steps_[a].values()[p] / local_steps_[c].values()[p];
      });
      curvature = std::hypot(curvature, one_sided_.norm().of(second, 1));
      terms.outflow_error += weighted_magnitude(second, rim_volumes_) / 2;
    }
    alone[a].fill(0);
  }
  // These factors cover jittered and graded meshes. Cell values average more of the error away.
  const bool is_on_nodes = flux[0].shape() == rows_.volumes.shape();
  terms.truncation = curvature / (is_on_nodes ? 3 : 6);
}

FluxTerms FluxMeter::terms(const Field& flux) const {
  FluxTerms terms{.gross_outflow = weighted_magnitude(flux, exit_areas_)};
  Field alone = one_sided_.make_field();
  double flux_norm = 0;
  for (std::size_t c = 0; c < flux.size(); ++c) {
    alone[c].assign(flux[c]);
    const Slab term = one_sided_balance(alone);
    const double component_norm = one_sided_.norm().of(alone, 1);
    alone[c].fill(0);
    flux_norm = std::hypot(flux_norm, component_norm);
    terms.rounding += component_norm / steps_[c];
    const double size = norm(term);
    terms.size += size;
    if (size != 0 && !is_mesh_) add_grid_truncation(c, term, size, terms);
  }
  if (is_mesh_) add_mesh_truncation(flux, terms);
  terms.size = std::max(terms.size, flux_norm / rows_.longest_side);
  return terms;
}

double FluxMeter::quadrature_error(const Slab& density) const {
  const auto second_difference = [&](const Slab& means) {
    return per_volume(one_sided_balance(slopes(means, 2)));
  };
  const auto magnitude = [&](const Slab& means) {
    double sum = 0;
    for (Index r = 0; r < means.size(); ++r)
      sum += rows_.volumes.values()[r] * std::abs(means.values()[r]);
    return means.comm().sum(sum);
  };
  // A jump is placed to within half a cell, and its fourth differences sum to its height. They also
  // hold h²ρ′ at the sides, which is all the error that a smooth density has on a uniform grid.
  // Uneven cells add an error of the order of h²ρ″ throughout.
  const Slab second = second_difference(per_volume(one_sided_.divergence().integrate(density)));
  return magnitude(second_difference(second)) / 2 + (is_uniform_grid_ ? 0 : magnitude(second) / 6);
}

double FluxMeter::steepness(const Slab& density) const {
  const Slab means = per_volume(one_sided_.divergence().integrate(density));
  // One reduction finds the highest value, the lowest with its sign turned, and the largest change
  // along each axis.
  std::array<double, 5> largest{-INFINITY, -INFINITY};
  for (Index r = 0; r < means.size(); ++r) {
    if (rows_.volumes.values()[r] == 0) continue;
    largest[0] = std::max(largest[0], means.values()[r]);
    largest[1] = std::max(largest[1], -means.values()[r]);
  }
  Field changes = slopes(means, 1);
  for (std::size_t a = 0; a < stretched_axes_.size(); ++a) {
    const Axis& axis = stretched_axes_[a];
    for (Index p = 0; p < changes[a].size(); ++p) {
      const Index i = std::min(changes[a].index_of(p).at(a), axis.size() - 1);
      changes[a].values()[p] *= axis.width(i) / steps_[a];
    }
  }
  for (std::size_t a = 0; a < changes.size(); ++a)
    largest.at(2 + a) = largest_magnitude(changes[a].values());
  means.comm().max_each(largest);
  const double range = largest[0] + largest[1];
  const double change = std::hypot(largest[2], largest[3], largest[4]);
  const bool exceeds_rounding = change > 1e-12 * std::abs(largest[0]);
  return exceeds_rounding ? std::min(0.5, change / range) : 0;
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
