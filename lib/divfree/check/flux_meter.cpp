#include "divfree/check/flux_meter.hpp"

#include <cmath>

#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

double longest_side(const Discretisation& parts) {
  std::array<double, 6> ends{};
  ends.fill(-std::numeric_limits<double>::infinity());
  for (const Discretisation::Row& row : parts.rows) {
    for (int d = 0; d < 3 && row.volume > 0; ++d) {
      ends.at(d) = std::max(ends.at(d), row.place.at(d));
      ends.at(d + 3) = std::max(ends.at(d + 3), -row.place.at(d));
    }
  }
  parts.layout.comm().max_each(ends);
  return std::max({ends[0] + ends[3], ends[1] + ends[4], ends[2] + ends[5]});
}

std::vector<Slab> sections_of(const Discretisation& parts) {
  std::vector<Slab> sections;
  for (int d = 0; d < parts.layout.components(); ++d) {
    Slab& own = sections.emplace_back(parts.layout.comm(), parts.balance_shape);
    for (Index r = 0; r < own.size(); ++r) own.values()[r] = parts.rows[r].sections.at(d);
  }
  return sections;
}

/// A face on a side starts with its cell's value, which lies midway between it and the next face.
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

}  // namespace

FluxMeter::FluxMeter(Discretisation parts, std::vector<double> steps, bool is_mesh,
                     const Grid* grid)
    : length_(std::max(longest_side(parts), std::ranges::max(steps))),
      sections_(is_mesh ? sections_of(parts) : std::vector<Slab>()),
      volumes_(parts.layout.comm(), parts.balance_shape),
      constraint_([&] {
        std::ranges::transform(parts.rows, volumes_.values().begin(), &Discretisation::Row::volume);
        return std::move(parts);
      }()),
      steps_(std::move(steps)),
      is_mesh_(is_mesh),
      is_uniform_(grid != nullptr && std::ranges::all_of(grid->axes, &Axis::is_uniform)),
      on_grid_nodes_(grid != nullptr && grid->location == Location::nodes),
      local_steps_(constraint_.make_field()),
      exits_(constraint_.make_field()),
      rim_(constraint_.make_field()) {
  const Slab ones = per_volume(volumes_);
  volume_ = dot(volumes_, ones);
  for (const SideFlux& side : constraint_.divergence().side_fluxes(exits_)) {
    has_sides_ = has_sides_ || side.kind != Side::periodic;
    is_open_ = is_open_ || (side.kind != Side::periodic && !is_wall(side.kind));
  }
  // At an open side the gradient sees a jump to zero, which says nothing of the field.
  constraint_.divergence().subtract_gradient(ones, exits_, GradientOn::all_values);
  for (std::size_t c = 0; c < steps_.size(); ++c) {
    local_steps_[c].fill(steps_[c]);
    if (grid != nullptr && grid->location == Location::faces)
      to_sides_.push_back(side_extrapolation(ones.comm(), *grid, static_cast<int>(c)));
  }
  if (grid != nullptr && !is_uniform_) stretched_axes_ = grid->axes;
  if (is_mesh_) find_mesh_steps();
  Field marks = constraint_.make_field();
  for_each_place(exits_, [&](std::size_t c, Index p) {
    double& exit = exits_[c].values()[p];
    exit = std::abs(exit) * local_steps_[c].values()[p] > 1e-6 ? std::abs(exit) : 0;
    if (exit > 0) marks[c].values()[p] = NAN;
  });
  // NaN spreads to the balances that those values enter, and from there to their other values.
  constraint_.divergence().subtract_gradient(one_sided_balance(marks), rim_,
                                             GradientOn::all_values);
  for_each_value(rim_, [](Index /*number*/, double& value) { value = std::isnan(value) ? 1 : 0; });
  for (std::size_t a = 0; is_mesh_ && a < steps_.size(); ++a) {
    Field uniform = constraint_.make_field();
    uniform[a].fill(steps_[a]);
    for (double& value : blocked_.emplace_back(per_volume(one_sided_balance(uniform))).values())
      value = std::abs(value) > 1e-6 ? NAN : 0;
  }
}

/// A step is a control volume over its section. Thin cells that lie askew are thin in every
/// section, so the steps are stretched until they fill the volume.
void FluxMeter::find_mesh_steps() {
  const auto at_values = [&](const Slab& rows) {
    Slab values(rows.comm(), local_steps_[0].shape());
    constraint_.point_view()->multiplier(rows, values);
    return values;
  };
  const Slab volumes = at_values(volumes_);
  const Slab shares = at_values(per_volume(volumes_));
  for (std::size_t c = 0; c < steps_.size(); ++c) {
    const Slab sections = at_values(sections_[c]);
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
  sections_.clear();
}

Field FluxMeter::times(const Field& u, const Slab& scalar, bool divides) const {
  Field product = constraint_.interpolate(scalar);
  for (std::size_t c = 0; c < u.size(); ++c) {
    if (!to_sides_.empty()) {
      Slab continued(scalar.comm(), product[c].shape());
      to_sides_[c].apply(product[c], continued);
      product[c].assign(continued);
    }
    for (Index p = 0; p < u[c].size(); ++p) {
      double& value = product[c].values()[p];
      value = !divides ? u[c].values()[p] * value : value == 0 ? 0 : u[c].values()[p] / value;
    }
  }
  return product;
}

void FluxMeter::use_balances(Discretisation parts) { measured_.emplace(std::move(parts)); }

Slab FluxMeter::balance(const Field& flux) const {
  Slab result = constraint().make_balance();
  constraint().divergence().apply(flux, result);
  return result;
}

Slab FluxMeter::one_sided_balance(const Field& flux) const {
  Slab result = constraint_.make_balance();
  constraint_.divergence().apply(flux, result);
  return result;
}

double FluxMeter::outflow(const Field& flux) const {
  double total = 0;
  for (const SideFlux& side : constraint_.divergence().side_fluxes(flux))
    total += is_wall(side.kind) || side.kind == Side::periodic ? 0 : side.outflow;
  return total;
}

Slab FluxMeter::per_volume(const Slab& balance) const {
  Slab result = constraint_.make_balance();
  std::ranges::transform(
      balance.values(), volumes_.values(), result.values().begin(),
      [](double value, double volume) { return volume == 0 ? 0 : value / volume; });
  return result;
}

double FluxMeter::norm(const Slab& balance) const {
  return std::sqrt(dot(balance, per_volume(balance)));
}

Field FluxMeter::slopes(const Slab& local, int power) const {
  Field result = constraint_.make_field();
  constraint_.divergence().subtract_gradient(local, result, GradientOn::all_values);
  for_each_place(result, [&](std::size_t c, Index p) {
    const double step = local_steps_[c].values()[p];
    double& slope = result[c].values()[p];
    slope = std::isnan(slope) || exits_[c].values()[p] > 0
                ? 0
                : slope * (power == 1 ? step : step * step);
  });
  return result;
}

double FluxMeter::weighted_sum(const Field& values, const Field& factors) const {
  Field weighted = copy_of(factors);
  constraint_.norm().multiply_by_weights(weighted);
  double sum = 0;
  for_each_place(values, [&](std::size_t c, Index p) {
    const double weight = weighted[c].values()[p];
    if (weight > 0) sum += weight * std::abs(values[c].values()[p]);
  });
  return volumes_.comm().sum(sum);
}

/// Uneven cells make an error in ∂ₖmₖ of hᵢhⱼ / hₖ times every ∂ᵢ∂ⱼmₖ, even where ∂ₖmₖ is zero.
void FluxMeter::add_mesh_truncation(const Field& flux, Terms& terms) const {
  Field alone = constraint_.make_field();
  double curvature = 0;
  for (std::size_t a = 0; a < flux.size(); ++a) {
    for (std::size_t c = 0; c < flux.size(); ++c) {
      alone[a].assign(flux[c]);
      Slab derivative = per_volume(one_sided_balance(alone));
      derivative.add(1, blocked_[a]);
      Field second = slopes(derivative, 1);
      for_each_place(second, [&](std::size_t b, Index p) {
        second[b].values()[p] *= local_steps_[a].values()[p] / local_steps_[c].values()[p];
      });
      curvature = std::hypot(curvature, constraint_.norm().of(second, 1));
      terms.outflow += weighted_sum(second, rim_) / 2;
    }
    alone[a].fill(0);
  }
  // The factors cover jittered and graded meshes. Cell values average more of the error away.
  const bool on_nodes = flux[0].shape() == volumes_.shape();
  terms.truncation = curvature / (on_nodes ? 3 : 6);
}

FluxMeter::Terms FluxMeter::terms(const Field& flux) const {
  Terms result{.gross = weighted_sum(flux, exits_)};
  Field alone = constraint_.make_field();
  const double width = std::pow(volume_, 1.0 / static_cast<double>(flux.size()));
  for (std::size_t c = 0; c < flux.size(); ++c) {
    alone[c].assign(flux[c]);
    const Slab term = one_sided_balance(alone);
    result.rounding += constraint_.norm().of(alone, 1) / steps_[c];
    alone[c].fill(0);
    const double size = norm(term);
    result.size += size;
    if (size == 0 || is_mesh_) continue;
    // A central difference is off by (hk)² / 6 at wavenumber k. Twice that allows for a spectrum.
    const Field second = slopes(per_volume(term), 1);
    const double hk = constraint_.norm().of(second, 1) / size;
    result.truncation += size * hk * hk / 3;
    // A one-sided difference is off by hk / 2, on a share h / width of the volume.
    const double share = has_sides_ ? steps_[c] / width : 0;
    result.closure += size * hk * (std::sqrt(share) + 2 * share);
    // The flux through a side is off by 3h² m″ / 8 where it is extrapolated, and by at most a third
    // of that on nodes. The rim has two layers of h² m″.
    result.outflow += weighted_sum(second, rim_) / (on_grid_nodes_ ? 6 : 2);
  }
  if (is_mesh_) add_mesh_truncation(flux, result);
  result.size = std::max(result.size, constraint_.norm().of(flux, 1) / length_);
  return result;
}

double FluxMeter::quadrature_error(const Slab& density) const {
  const auto curvature = [&](const Slab& local) {
    return per_volume(one_sided_balance(slopes(local, 2)));
  };
  const auto total = [&](const Slab& local) {
    double sum = 0;
    for (Index r = 0; r < local.size(); ++r)
      sum += volumes_.values()[r] * std::abs(local.values()[r]);
    return local.comm().sum(sum);
  };
  // A jump is placed to half a cell, and its fourth differences sum to its height. They also hold
  // h²ρ′ at the sides, which is all the error that a smooth density has on a uniform grid.
  const Slab second = curvature(per_volume(constraint_.divergence().integrate(density)));
  return total(curvature(second)) / 2 + (is_uniform_ ? 0 : total(second) / 6);
}

double FluxMeter::steepness(const Slab& density) const {
  const Slab local = per_volume(constraint_.divergence().integrate(density));
  // The highest value, the lowest with its sign turned, and the largest change along each axis.
  std::array<double, 5> ends{-INFINITY, -INFINITY};
  for (Index r = 0; r < local.size(); ++r) {
    if (volumes_.values()[r] == 0) continue;
    ends[0] = std::max(ends[0], local.values()[r]);
    ends[1] = std::max(ends[1], -local.values()[r]);
  }
  Field changes = slopes(local, 1);
  for (std::size_t a = 0; a < stretched_axes_.size(); ++a) {
    const Axis& axis = stretched_axes_[a];
    for (Index p = 0; p < changes[a].size(); ++p) {
      const Index i = std::min(changes[a].index_of(p).at(a), axis.size() - 1);
      changes[a].values()[p] *= axis.width(i) / steps_[a];
    }
  }
  for (std::size_t a = 0; a < changes.size(); ++a)
    ends.at(2 + a) = largest_magnitude(changes[a].values());
  local.comm().max_each(ends);
  const double change = std::hypot(ends[2], ends[3], ends[4]);
  return change > 1e-12 * std::abs(ends[0]) ? std::min(0.5, change / (ends[0] + ends[1])) : 0;
}

double FluxMeter::transport_rate(const Slab& density, const Field& velocity,
                                 const Slab& flux_balance) const {
  // ‖u · ∇ρ‖ / ‖ρ − mean ρ‖, with u · ∇ρ = ∇·(ρu) − ρ ∇·u.
  Slab mass = constraint_.divergence().integrate(density);
  const Slab local = per_volume(mass);
  const double size = norm(mass);
  Slab advection = balance(velocity);
  for (Index r = 0; r < advection.size(); ++r)
    advection.values()[r] = flux_balance.values()[r] - local.values()[r] * advection.values()[r];
  const Slab ones = per_volume(volumes_);
  mass.add(-dot(mass, ones) / dot(volumes_, ones), volumes_);
  return norm(mass) > 1e-5 * size ? norm(advection) / norm(mass) : 0;
}

}  // namespace divfree
