// What a FluxMeter learns of its geometry: the steps, the open sides and the walls.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "divfree/check/mass/box_balances.hpp"
#include "divfree/check/mass/flux_meter.hpp"
#include "divfree/check/place_rounding.hpp"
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

/// Null unless the domain is a whole box without a metric.
std::shared_ptr<const BoxBalances> find_box(const Geometry& geometry, const Discretisation& parts) {
  const ResolvedGeometry& resolved = geometry.resolved();
  if (!resolved.is_whole_box() || resolved.metric().is_curved()) return nullptr;
  return std::make_shared<BoxBalances>(parts.box);
}

/// The mean of 2πr over the volume of an axisymmetric domain, which takes that volume to about the
/// area of its section. It is 1 for any other domain. Collective.
double typical_girth(const Geometry& geometry) {
  const ResolvedGeometry& resolved = geometry.resolved();
  const Metric& metric = resolved.metric();
  if (!metric.is_axisymmetric()) return 1;
  std::array<double, 2> sums{};
  for (Index p = 0; p < geometry.volumes().size(); ++p) {
    const double volume = geometry.volumes().values()[p];
    const double radius = resolved.in_space(geometry.position(p)).at(metric.curved_direction);
    if (volume > 0) sums = {sums[0] + volume * metric.volume(radius), sums[1] + volume};
  }
  geometry.comm().sum_each(sums);
  return sums[0] / sums[1];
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
                        geometry.resolved().thickness() / typical_girth(geometry);
  const auto nodes = static_cast<double>(geometry.mesh()->held_points.total());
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

/// An array that has entry(i) at each index i along one axis.
template <class Entry>
Slab varying_along(const Comm& comm, const Shape& shape, int axis, const Entry& entry) {
  Slab result(comm, shape);
  for (Index p = 0; p < result.size(); ++p) result.values()[p] = entry(result.index_of(p).at(axis));
  return result;
}

}  // namespace

FluxMeter::ControlVolumes::ControlVolumes(const Discretisation& parts)
    : volumes(parts.layout.comm(), parts.balance_shape) {
  std::ranges::transform(parts.rows, volumes.values().begin(), &Discretisation::Row::volume);
  for (int d = 0; d < parts.layout.components(); ++d) {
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
      location_(geometry.resolved().grid.location),
      rows_(one_sided),
      rings_(find_rings(geometry.resolved(), one_sided)),
      regions_(one_sided),
      wall_flux_(one_sided),
      one_sided_box_(find_box(geometry, one_sided)),
      one_sided_(std::move(one_sided)),
      is_balanced_(per_volume(rows_.volumes)),
      total_volume_(dot(rows_.volumes, is_balanced_)),
      width_(
          std::pow(total_volume_ / typical_girth(geometry), 1.0 / geometry.resolved().dimension)),
      steps_(characteristic_steps(geometry)),
      local_steps_(one_sided_.make_field()),
      point_volumes_(geometry.comm(), geometry.resolved().scalar_shape()),
      value_volumes_(one_sided_.make_field()) {
  rows_.longest_side = std::max(rows_.longest_side, std::ranges::max(steps_));
  point_volumes_.assign(geometry.volumes());
  for_each_value(value_volumes_, [&](Index number, double& volume) {
    volume = one_sided_.norm().is_active(number) ? 1 : 0;
  });
  one_sided_.norm().multiply_by_weights(value_volumes_);
  const Point rounding = find_coordinate_rounding(geometry);
  for (int c = 0; c < std::ssize(steps_); ++c) {
    local_steps_[c].fill(steps_[c]);
    inverse_row_steps_.push_back(per_volume(rows_.sections[c]));
    rounding_.at(c) = rounding.at(geometry.resolved().direction(c));
  }
  scalar_filter_ = make_noise_filter(geometry);
  component_filters_.assign(steps_.size(), scalar_filter_);
  if (is_mesh_) {
    find_mesh_steps();
  } else {
    prepare_grid(geometry);
  }
  if (geometry.resolved().metric().is_sphere()) use_true_lengths(geometry.resolved().grid);
  rows_.sections.clear();
  find_blocked_rows();
  const Field rim_volumes = find_open_sides();
  if (!is_mesh_) find_values_near_sides(rim_volumes);
}

void FluxMeter::prepare_grid(const Geometry& geometry) {
  const Grid& grid = geometry.domain()->grid();
  scalar_lines_.emplace(grid);
  stretchings_.resize(grid.dimension());
  for (int c = 0; c < grid.dimension(); ++c) {
    if (grid.location == Location::faces)
      component_filters_[c] = std::make_shared<GridLines>(grid, c);
    if (!grid.axes[c].is_uniform()) find_grid_steps(grid, c);
  }
  for (int c = 0; grid.location == Location::faces && c < grid.dimension(); ++c)
    to_sides_.push_back(side_extrapolation(geometry.comm(), grid, c));
  const bool has_smooth_end = std::ranges::any_of(
      grid.axes, [](const Axis& axis) { return axis.has_smooth_end(0) || axis.has_smooth_end(1); });
  if (!has_smooth_end || geometry.scheme() == Scheme::staggered || geometry.scheme() == Scheme::box)
    return;
  Discretisation parts = discretise(geometry, by_volumes);
  box_with_smooth_ends_ = find_box(geometry, parts);
  with_smooth_ends_.emplace(std::move(parts));
}

void FluxMeter::find_grid_steps(const Grid& grid, int axis) {
  const Comm& comm = point_volumes_.comm();
  const GridLines::Line values = GridLines(grid, axis).lines()[axis];
  const GridLines::Line& points = scalar_lines_->lines()[axis];
  const auto step = [](const GridLines::Line& line, Index i) {
    return (line.gap_after(i - 1) + line.gap_after(i)) / 2;
  };
  const Shape shape = grid.component_shape(axis);
  local_steps_[axis] = varying_along(comm, shape, axis, [&](Index i) { return step(values, i); });
  const Slab skew = varying_along(comm, grid.shape(), axis, [&](Index i) {
    const bool is_central = grid.location == Location::centres && i > 0 && i + 1 < points.size();
    return is_central ? step(points, i) / grid.axes[axis].width(i) - 1 : 0;
  });
  stretchings_[axis] =
      Stretching{.growth = varying_along(comm, shape, axis,
                                         [&](Index i) {
                                           return (values.gap_after(i) - values.gap_after(i - 1)) /
                                                  step(values, i);
                                         }),
                 .skew = per_volume(one_sided_.divergence().integrate(skew))};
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
  const std::optional<Slab> radii = rings_ ? std::optional(at_values(rings_->radii)) : std::nullopt;
  for (Index p = 0; p < volumes.size(); ++p) {
    const double girth = radii ? 2 * std::numbers::pi * radii->values()[p] : 1;
    if (volumes.values()[p] == 0 || girth == 0) continue;
    double slack = volumes.values()[p] / shares.values()[p] / girth;
    for (const Slab& steps : local_steps_) slack /= steps.values()[p];
    for (Slab& steps : local_steps_) steps.values()[p] *= std::max(1.0, slack / 2);
  }
}

void FluxMeter::find_blocked_rows() {
  for (std::size_t a = 0; a < steps_.size(); ++a) {
    Field uniform = one_sided_.make_field();
    uniform[a].fill(steps_[a]);
    Slab& imbalance = blocked_.emplace_back(per_volume(one_sided_balance(uniform)));
    // On a sphere, a uniform v has the divergence −tan φ / R, as far as the scheme is exact.
    const bool converges = sphere_ && sphere_->north == static_cast<int>(a);
    if (converges) imbalance.add(steps_[a] * degree / sphere_->meridian, sphere_->row_tangents);
    // Likewise a uniform flow along a radius has the divergence 1 / r.
    const bool widens = rings_ && rings_->radial == a;
    if (widens) rings_->widening.add(1 / steps_[a], imbalance);
    for (Index r = 0; widens && r < imbalance.size(); ++r) {
      if (rows_.volumes.values()[r] > 0)
        imbalance.values()[r] -= steps_[a] / rings_->radii.values()[r];
    }
    for (double& value : imbalance.values())
      value = std::abs(value) > (converges || widens ? 0.1 : negligible_coefficient) ? NAN : 0;
  }
}

Field FluxMeter::find_open_sides() {
  Field exits = one_sided_.make_field();
  for (const SideFlux& side : one_sided_.divergence().side_fluxes(exits)) {
    is_open_ = is_open_ || (side.kind != Side::periodic && !is_wall(side.kind));
  }
  // The sum of all balances is the net outflow, so the gradient of a constant is 0 except at the
  // values through which mass can leave.
  one_sided_.divergence().subtract_gradient(is_balanced_, exits, GradientOn::all_values);
  Field marks = one_sided_.make_field();
  for_each_place(exits, [&](std::size_t c, Index p) {
    double& exit = exits[c].values()[p];
    const bool is_exit = std::abs(exit) * local_steps_[c].values()[p] > negligible_coefficient;
    exit = is_exit ? std::abs(exit) : 0;
    if (is_exit) marks[c].values()[p] = NAN;
  });
  Field rim = touched_by(one_sided_balance(marks));
  Field own_rims;
  for (std::size_t c = 0; c < marks.size(); ++c)
    own_rims.push_back(std::move(touched_by(term(c, marks[c]))[c]));
  for (Field* field : {&exits, &rim, &own_rims}) one_sided_.norm().multiply_by_weights(*field);
  exit_areas_ = FewWeights(exits);
  rim_volumes_ = FewWeights(rim);
  own_rim_volumes_ = FewWeights(own_rims);
  return rim;
}

void FluxMeter::find_values_near_sides(const Field& rim_volumes) {
  Field volumes = touched_by(blocked_rows());
  for_each_place(volumes, [&](std::size_t c, Index p) {
    double& volume = volumes[c].values()[p];
    if (volume > 0 || rim_volumes[c].values()[p] > 0) volume = value_volumes_[c].values()[p];
  });
  near_sides_ = FewWeights(volumes);
}

Field FluxMeter::touched_by(const Slab& balances) const {
  Field marks = one_sided_.make_field();
  one_sided_.divergence().subtract_gradient(balances, marks, GradientOn::all_values);
  for_each_value(marks, [](Index /*number*/, double& value) { value = std::isnan(value) ? 1 : 0; });
  return marks;
}

}  // namespace divfree
