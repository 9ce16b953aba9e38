#include <algorithm>
#include <functional>
#include <utility>

#include "divfree/geometry/sphere.hpp"
#include "divfree/operators/discretisation.hpp"
#include "divfree/operators/grid/box_spreading.hpp"
#include "divfree/operators/grid/grid_balances.hpp"
#include "divfree/operators/grid/grid_divergence.hpp"
#include "divfree/operators/grid/grid_outlets.hpp"
#include "divfree/operators/grid/grid_point_view.hpp"
#include "divfree/operators/grid/leak_spreading.hpp"
#include "divfree/operators/grid/obstacle_distances.hpp"
#include "divfree/operators/grid/obstacle_spreading.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"
#include "divfree/operators/grid/smooth_amplitudes.hpp"
#include "divfree/operators/point_weights.hpp"

namespace divfree {
namespace {

/// Copies a scalar at the nodes or cells, with 0 wherever there is no fluid.
class FluidPart {
public:
  explicit FluidPart(const GridValues& values) {
    const Shape shape = values.grid.shape();
    const Range cells = FlatLayout(values.layout.comm(), {shape}).own();
    for (Index p = cells.begin; p < cells.end; ++p)
      is_fluid_.push_back(values.window.is_fluid(unflat(p, shape)));
  }

  Slab operator()(const Slab& scalar) const {
    Slab part(scalar.comm(), scalar.shape());
    for (Index p = 0; p < part.size(); ++p)
      part.values()[p] = is_fluid_[p] ? scalar.values()[p] : 0;
    return part;
  }

private:
  std::vector<bool> is_fluid_;
};

/// `volume_shares` is what `add_grid_balances` has returned.
decltype(Discretisation::integrate) integration(const GridValues& values,
                                                std::vector<double> volume_shares) {
  std::vector<Stencil> areas;
  for (const AxisOperator& axis : values.axes) areas.push_back(axis.integral());
  return
      [fluid_part = FluidPart(values), shares = std::move(volume_shares),
       product = TensorProduct(values.layout.comm(), areas)](const Slab& scalar, Slab& integrals) {
        product.apply(fluid_part(scalar), integrals);
        for (std::size_t r = 0; r < shares.size(); ++r) integrals.values()[r] *= shares[r];
      };
}

/// A value on a face takes the mean of the two cells beside it, and any other that of its point.
decltype(Discretisation::interpolate) interpolation(const GridValues& values) {
  std::vector<TensorProduct> to_values;
  for (int c = 0; c < values.dimension(); ++c) {
    std::vector<Stencil> factors;
    for (int a = 0; a < values.dimension(); ++a) {
      factors.push_back(values.on_faces && a == c ? values.cells_beside_faces(a)
                                                  : Stencil::identity(values.grid.axes[a].size()));
    }
    to_values.emplace_back(values.layout.comm(), factors);
  }
  // An active value touches only fluid, so a scalar that is NaN elsewhere does no harm.
  auto mean = [to_values](const Slab& scalar, Field& at_values) {
    for (std::size_t c = 0; c < at_values.size(); ++c) to_values[c].apply(scalar, at_values[c]);
  };
  if (!values.surface || !values.on_faces) return mean;
  // The exception is a face between fluid and a cut solid, which takes the fluid's value alone.
  return [mean, fluid_part = FluidPart(values), layout = values.layout](const Slab& scalar,
                                                                        Field& at_values) {
    Slab ones(scalar.comm(), scalar.shape());
    ones.fill(1);
    Field fluid_shares = layout.make_field();
    mean(fluid_part(ones), fluid_shares);
    mean(fluid_part(scalar), at_values);
    for (std::size_t c = 0; c < at_values.size(); ++c) {
      const std::span<double> means = at_values[c].values();
      std::ranges::transform(means, fluid_shares[c].values(), means.begin(), std::divides());
    }
  };
}

/// Whether the state of any node or cell passes a test. Collective.
bool has_state(const GridObstacles& obstacles, bool (*test)(CellState)) {
  return obstacles.states != nullptr && obstacles.states->comm().any(std::ranges::any_of(
                                            obstacles.states->values(), [&](double state) {
                                              return test(static_cast<CellState>(state));
                                            }));
}

/// Multiplies the weights by the obstacles' part of Norm::points.
void weigh_near_walls(Discretisation& parts, const ObstacleDistances& walls) {
  Field distances = parts.layout.make_field();
  parts.interpolate(walls.distances, distances);
  for_each_value(distances, [&](Index i, double distance) {
    if (parts.weights[i] > 0) parts.weights[i] *= 1 + wall_cost(distance, walls.size);
  });
}

/// Only free values take part in the vector on a pole.
std::shared_ptr<const Poles> find_poles(const Domain& domain, std::span<const AxisOperator> axes,
                                        const Discretisation& parts) {
  using enum Discretisation::Role;
  const std::size_t points = parts.roles.size() / 2;
  std::vector<bool> counts(points);
  for (std::size_t p = 0; p < points; ++p)
    counts[p] = parts.roles[p] == free && parts.roles[points + p] == free;
  std::vector<bool> has_balance(parts.rows.size());
  for (std::size_t r = 0; r < parts.rows.size(); ++r) has_balance[r] = parts.rows[r].volume > 0;
  return std::make_shared<Poles>(domain, axes, counts, has_balance);
}

}  // namespace

Discretisation discretise(const Domain& domain, Scheme scheme, const GridObstacles& obstacles,
                          const CorrectionOptions& options) {
  if (obstacles.states != nullptr) require_scheme_for_obstacles(scheme);
  const auto box =
      std::make_shared<GridDivergence>(domain, axis_operators(domain.grid(), scheme, options.norm));
  const bool has_walls = has_state(obstacles, is_behind_wall);
  const bool has_open_edge =
      has_state(obstacles, [](CellState state) { return state == CellState::outside; });
  const bool is_cut = has_walls && obstacles.is_cut(scheme);
  std::optional<WallLevel> level;
  if (is_cut || (has_walls && options.norm == Norm::points))
    level = wall_level(domain, obstacles, scheme);

  const GridValues values(domain, box->axes(), obstacles.states, is_cut ? &*level : nullptr);
  Discretisation result{.layout = values.layout,
                        .balance_shape = box->balance_shape(),
                        .has_obstacles = values.has_obstacles};
  values.describe(result);
  // A quadratic fit pays only where a signed distance places the wall accurately.
  const int fit_degree = obstacles.distance != nullptr ? 2 : 1;
  result.integrate = integration(values, add_grid_balances(values, fit_degree, result));
  if (obstacles.states != nullptr) add_grid_outlets(values, *obstacles.states, result);
  result.interpolate = interpolation(values);
  result.view = std::make_shared<GridPointView>(domain.comm(), box->axes());
  if (has_open_edge) {
    result.remaining_side = result.sides.size();
    result.sides.push_back({"mask", Side::open});
  }

  const std::optional<ObstacleDistances> noslip_walls =
      level && options.norm == Norm::points ? obstacle_distances(domain, obstacles, level->values)
                                            : std::nullopt;
  if (noslip_walls) weigh_near_walls(result, *noslip_walls);
  if (has_walls || has_open_edge) {
    result.spreading.held = obstacle_spreading(values, options);
    if (is_cut && options.spreads_leaks())
      result.spreading.leaks = cut_leak_spreading(values, result);
  } else {
    result.spreading.held = box_spreading(domain, box->axes(), options);
    result.spreading.leaks = box_leak_spreading(domain, box->axes(), options);
  }

  // On a staircase, face differences have only the constants for null vectors. Those of scheme box
  // are many, but they do not reach the fixed values.
  using enum Discretisation::NullVectors;
  result.null_vectors = !values.has_obstacles || (values.on_faces && !is_cut) ? known
                        : values.balances_corners && !is_cut                  ? known_without_source
                                                                              : unknown;
  // Among obstacles, the whole box is a poor preconditioner for central2, because walls couple the
  // checkerboards that the box keeps apart. On faces it serves unless there are weights near a wall
  // or an open mask, with which multigrid copes better. For scheme box, multigrid is of no use.
  if (!values.has_obstacles || values.balances_corners ||
      (values.on_faces && !noslip_walls && !has_open_edge))
    result.box = box;
  if (!has_pole_row(domain.grid())) {
    if (values.has_obstacles && !values.balances_corners)
      result.smooth_amplitudes = smooth_amplitudes(domain, box->axes());
    return result;
  }
  result.poles = find_poles(domain, box->axes(), result);
  // The whole box knows a pole only if the longitudes go round it in equal steps.
  if (std::ranges::none_of(domain.grid().axes, has_fourier_modes)) {
    result.box.reset();
    result.null_vectors = unknown;
  }
  return result;
}

}  // namespace divfree
