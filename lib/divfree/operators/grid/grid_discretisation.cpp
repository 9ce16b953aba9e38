#include <cmath>

#include "divfree/operators/grid/box_spreading.hpp"
#include "divfree/operators/grid/cut_cells.hpp"
#include "divfree/operators/grid/grid_divergence.hpp"
#include "divfree/operators/grid/grid_point_view.hpp"
#include "divfree/operators/grid/leak_spreading.hpp"
#include "divfree/operators/grid/obstacle_distances.hpp"
#include "divfree/operators/grid/obstacle_spreading.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"
#include "divfree/operators/grid/wall_level.hpp"
#include "divfree/operators/point_weights.hpp"

namespace divfree {
namespace {

using Role = Discretisation::Role;

void append(SparseRows& rows, const SparseRows& unfinished) {
  rows.columns.insert(rows.columns.end(), unfinished.columns.begin(), unfinished.columns.end());
  rows.values.insert(rows.values.end(), unfinished.values.begin(), unfinished.values.end());
}

/// Writes a grid's scheme out entry by entry. Without obstacles, and for `box` on a staircase, that
/// is the tensor product of its 1-D operators. Otherwise each fluid cell's faces are taken one by
/// one, and CutCells supplies the rows that a wall cuts.
class GridAssembly {
public:
  GridAssembly(const GridValues& values, const Shape& balance_shape, int fit_degree)
      : values_(values),
        grid_(values.grid),
        axes_(values.axes),
        window_(values.window),
        out_{.layout = values.layout, .balance_shape = balance_shape} {
    if (values.surface) cut_.emplace(values, fit_degree);
    side_numbers_.resize(axes_.size());
    for (const int a : grid_.xyz_order()) {
      side_numbers_[a] = static_cast<int>(out_.sides.size());
      for (const int end : {0, 1})
        out_.sides.push_back({grid_.axes[a].side_name(end), grid_.axes[a].sides.at(end)});
    }
  }

  Discretisation finish() {
    out_.weights.reserve(out_.layout.own().size());
    for (int c = 0; c < dimension(); ++c) {
      const Range positions = out_.layout.positions(c);
      for (Index p = positions.begin; p < positions.end; ++p)
        add_value(c, unflat(p, out_.layout.shapes()[c]));
    }
    const Range rows = FlatLayout(out_.layout.comm(), {out_.balance_shape}).own();
    out_.rows.reserve(rows.size());
    out_.neighbours.reserve(dimension() * rows.size());
    out_.divergence.reserve((rows.size() + 2) * 2 * dimension());
    for (Index row = rows.begin; row < rows.end; ++row) add_row(unflat(row, out_.balance_shape));
    add_scalar_maps();
    out_.view = std::make_shared<GridPointView>(out_.layout.comm(), axes_);
    return std::move(out_);
  }

private:
  [[nodiscard]] int dimension() const { return grid_.dimension(); }

  /// On centres, a fixed side holds the normal component that is extrapolated to it.
  void hold_side_values(int c, const Shape& index) {
    for (const int end : {0, 1}) {
      if (index.at(c) != end * (grid_.axes[c].size() - 1) || !axes_[c].ends.at(end).holds_normal)
        continue;
      values_.add_side_value(out_.fixed_normals.rows, c, end, index, 1);
      out_.fixed_normals.rows.end_row();
      out_.fixed_normals.places.emplace_back(values_.place(c, index))
          .at(grid_.axes[c].direction()) = grid_.side_position(c, end);
    }
  }

  void add_value(int c, const Shape& index) {
    if (const std::optional<Role> blocked = values_.role_at_obstacle(c, index)) {
      out_.weights.push_back(0);
      out_.roles.push_back(*blocked);
      return;
    }
    double weight = 1;
    bool on_seam = false;
    bool is_copy = false;
    for (int a = 0; a < dimension(); ++a) {
      const std::vector<double>& along =
          a == c ? axes_[a].normal_weights : axes_[a].tangential_weights;
      weight *= along[index.at(a)];
      is_copy = is_copy || (values_.repeats(c, a) && index.at(a) + 1 == std::ssize(along));
      on_seam = on_seam || is_copy || (values_.repeats(c, a) && index.at(a) == 0);
    }
    if (on_seam) {
      out_.seam_values.push_back(std::ssize(out_.roles));
      values_.add(out_.seam_means, c, index, 1);
      out_.seam_means.end_row();
    }
    out_.weights.push_back(weight);
    out_.roles.push_back(values_.role_at_sides(c, index));
    if (out_.roles.back() == Role::fixed) out_.fixed_places.push_back(values_.place(c, index));
    if (grid_.location == Location::centres && !is_copy) hold_side_values(c, index);
  }

  /// Calls visit(cell, the product of its shares of the area) for the cells of a row, along every
  /// axis but `skipped`.
  template <class Visit>
  void for_each_member(const Shape& row, int skipped, const Visit& visit) const {
    static const Stencil single = Stencil::identity(1);
    const auto members = [&](int a) {
      return a == skipped || a >= dimension() ? single.row(0) : axes_[a].area.row(row.at(a));
    };
    for (const auto& x : members(0)) {
      for (const auto& y : members(1)) {
        for (const auto& z : members(2))
          visit(Shape{x.column, y.column, z.column}, x.value * y.value * z.value);
      }
    }
  }

  /// The first or the last cell of a row along an axis. A repeated cell counts once.
  [[nodiscard]] Index end_cell(int a, Index row, int end) const {
    if (values_.balances_corners && grid_.axes[a].is_periodic())
      return window_.wrapped(a, row + end - 1);
    const auto members = axes_[a].area.row(row);
    return (end == 0 || axes_[a].tangential_repeats ? members.front() : members.back()).column;
  }

  /// Adds one component's part of a balance. False if that leaves the mask.
  bool add_balance(const Shape& row, int c) {
    bool is_inside = true;
    for_each_member(row, c, [&](const Shape& across, double area) {
      if (!values_.has_obstacles || values_.balances_corners) {
        for (const auto& entry : axes_[c].difference.row(row.at(c))) {
          const Shape index = with(across, c, entry.column);
          is_inside = is_inside && window_[index] != CellState::outside;
          if (window_.is_fluid(index)) {
            out_.divergence.add(out_.layout.number(c, flat(index, out_.layout.shapes()[c])),
                                area * entry.value);
          }
        }
        return;
      }
      for (Index i = end_cell(c, row.at(c), 0); i <= end_cell(c, row.at(c), 1); ++i) {
        const Shape cell = with(across, c, i);
        is_inside = is_inside && window_[cell] != CellState::outside;
        if (!window_.is_fluid(cell)) continue;
        is_inside = values_.add_face(out_.divergence, c, 0, cell, -area) &&
                    values_.add_face(out_.divergence, c, 1, cell, area) && is_inside;
      }
    });
    return is_inside;
  }

  [[nodiscard]] bool is_on_side(const Shape& row, int c, int end) const {
    return row.at(c) == end * (out_.balance_shape.at(c) - 1);
  }

  void end_outflow(const Shape& row, int c, int end) {
    out_.outflow_rows.end_row();
    out_.outflows.push_back({side_numbers_[c] + end, flat(row, out_.balance_shape)});
  }

  /// Records the flux out of a row through the side that it lies on.
  void add_outflow(const Shape& row, int c, int end, bool has_balance) {
    // The two ends of a periodic axis must cancel, whichever of their corners have a balance.
    const bool is_seam = values_.balances_corners && grid_.axes[c].is_periodic();
    for_each_member(row, c, [&](const Shape& across, double area) {
      const Shape cell = with(across, c, end_cell(c, row.at(c), end));
      if (!is_seam && !(has_balance && window_.is_fluid(cell))) return;
      if (values_.has_obstacles && !values_.balances_corners) {
        values_.add_face(out_.outflow_rows, c, end, cell, end == 0 ? -area : area);
      } else {
        values_.add_side_value(out_.outflow_rows, c, end, cell, end == 0 ? -area : area);
      }
    });
    end_outflow(row, c, end);
  }

  /// Whether fluid can pass from a row to the next along an axis, or through the side.
  [[nodiscard]] bool is_passable(const Shape& row, int c, int end) const {
    bool is_found = false;
    for_each_member(row, c, [&](const Shape& across, double /*area*/) {
      const Shape cell = with(across, c, end_cell(c, row.at(c), end));
      const Shape next = with(cell, c, cell.at(c) + (end == 0 ? -1 : 1));
      is_found = is_found ||
                 (window_.is_fluid(cell) && (values_.balances_corners || window_.is_fluid(next)));
    });
    return is_found;
  }

  void add_plain_row(const Shape& row, Discretisation::Row& properties) {
    const bool has_matrix = !any_spectral(axes_);
    for (int c = 0; c < dimension() && has_matrix && !properties.open; ++c)
      properties.open = !add_balance(row, c);
    if (properties.open) {
      out_.divergence.clear_row();
      properties.volume = 0;
    }
    out_.divergence.end_row();
    for (int a = 0; a < dimension(); ++a) {
      for (const int end : {0, 1}) {
        if (!is_on_side(row, a, end)) continue;
        add_outflow(row, a, end, properties.volume > 0);
        if (grid_.axes[a].sides.at(end) == Side::open && is_passable(row, a, end))
          properties.open = true;
      }
      const bool is_last = is_on_side(row, a, 1);
      if ((!is_last || grid_.axes[a].is_periodic()) && is_passable(row, a, 1)) {
        out_.neighbours.emplace_back(
            flat(row, out_.balance_shape),
            flat(with(row, a, is_last ? 0 : row.at(a) + 1), out_.balance_shape));
      }
    }
  }

  void add_cut_row(const Shape& row, const CutCells::Balance& balance,
                   Discretisation::Row& properties) {
    properties.open = balance.leaves_mask;
    properties.volume = balance.leaves_mask ? 0 : balance.volume;
    const bool has_balance = properties.volume > 0;
    if (has_balance) append(out_.divergence, balance.inner);
    for (int a = 0; a < dimension(); ++a) {
      for (const int end : {0, 1}) {
        if (grid_.axes[a].is_periodic() && is_on_side(row, a, end))
          add_outflow(row, a, end, has_balance);
        const SparseRows& outflow = balance.sides.at(a).at(end);
        if (outflow.columns.empty() || !has_balance) continue;
        append(out_.divergence, outflow);
        append(out_.outflow_rows, outflow);
        end_outflow(row, a, end);
        properties.open = properties.open || grid_.axes[a].sides.at(end) == Side::open;
      }
    }
    out_.divergence.end_row();
    for (const Shape& other : balance.neighbours)
      out_.neighbours.emplace_back(flat(row, out_.balance_shape), flat(other, out_.balance_shape));
    // A fit can have larger entries than a difference, and the rounding of values grows with them.
    for (Index k = out_.divergence.starts.end()[-2]; k < out_.divergence.starts.back(); ++k) {
      properties.sections.at(out_.layout.locate(out_.divergence.columns[k]).first) +=
          std::abs(out_.divergence.values[k]) / 4;
    }
  }

  void add_row(const Shape& row) {
    Discretisation::Row properties;
    for_each_member(row, -1, [&](const Shape& cell, double volume) {
      properties.volume += window_.is_fluid(cell) ? volume : 0;
    });
    const double whole_volume = properties.volume;
    if (const std::optional<CutCells::Balance> balance = cut_ ? cut_->balance(row) : std::nullopt) {
      add_cut_row(row, *balance, properties);
    } else {
      add_plain_row(row, properties);
    }
    if (cut_) volume_shares_.push_back(whole_volume > 0 ? properties.volume / whole_volume : 0);
    for (int a = 0; a < dimension(); ++a) {
      if (properties.volume > 0) {
        properties.sections.at(a) =
            std::max(properties.sections.at(a), whole_volume / axes_[a].row_steps[row.at(a)]);
      }
      properties.place.at(grid_.axes[a].direction()) = axes_[a].row_positions[row.at(a)];
    }
    out_.rows.push_back(properties);
  }

  void add_scalar_maps() {
    const Comm& comm = out_.layout.comm();
    std::vector<Stencil> areas;
    std::vector<TensorProduct> to_values;
    for (int c = 0; c < dimension(); ++c) {
      areas.push_back(axes_[c].area);
      std::vector<Stencil> factors;
      for (int a = 0; a < dimension(); ++a)
        factors.push_back(values_.on_faces && a == c ? values_.cells_beside_faces(a)
                                                     : Stencil::identity(grid_.axes[a].size()));
      to_values.emplace_back(comm, factors);
    }
    const Range cells = FlatLayout(comm, {grid_.shape()}).own();
    std::vector<bool> fluid;
    for (Index p = cells.begin; p < cells.end; ++p)
      fluid.push_back(window_.is_fluid(unflat(p, grid_.shape())));
    const auto fluid_part = [fluid](const Slab& scalar) {
      Slab inside(scalar.comm(), scalar.shape());
      for (Index p = 0; p < inside.size(); ++p)
        inside.values()[p] = fluid[p] ? scalar.values()[p] : 0;
      return inside;
    };
    out_.integrate = [fluid_part, shares = std::move(volume_shares_),
                      product = TensorProduct(comm, areas)](const Slab& scalar, Slab& integrals) {
      product.apply(fluid_part(scalar), integrals);
      for (std::size_t r = 0; r < shares.size(); ++r) integrals.values()[r] *= shares[r];
    };
    // Values that count touch only fluid, so NaN elsewhere reaches no others.
    out_.interpolate = [to_values](const Slab& scalar, Field& values) {
      for (std::size_t c = 0; c < values.size(); ++c) to_values[c].apply(scalar, values[c]);
    };
    if (!cut_ || !values_.on_faces) return;
    // The exception is a face between fluid and a cut solid, which takes the fluid's value.
    out_.interpolate = [fluid_part, mean = out_.interpolate, layout = out_.layout](
                           const Slab& scalar, Field& values) {
      Slab ones(scalar.comm(), scalar.shape());
      ones.fill(1);
      Field shares = layout.make_field();
      mean(fluid_part(ones), shares);
      mean(fluid_part(scalar), values);
      for (std::size_t c = 0; c < values.size(); ++c) {
        std::ranges::transform(values[c].values(), shares[c].values(), values[c].values().begin(),
                               std::divides());
      }
    };
  }

  const GridValues& values_;
  const Grid& grid_;
  std::span<const AxisOperator> axes_;
  const StateWindow& window_;
  std::optional<CutCells> cut_;
  std::vector<int> side_numbers_;
  /// With cut cells: each row's volume, over that of its fluid cells if they were whole.
  std::vector<double> volume_shares_;
  Discretisation out_;
};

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
  Discretisation result =
      GridAssembly(values, box->balance_shape(), obstacles.distance != nullptr ? 2 : 1).finish();
  const std::optional<ObstacleDistances> walls =
      level && options.norm == Norm::points ? obstacle_distances(domain, obstacles, level->values)
                                            : std::nullopt;
  if (walls) weigh_near_walls(result, *walls);
  result.spreading.held = has_walls || has_open_edge ? obstacle_spreading(values, options)
                                                     : box_spreading(domain, box->axes(), options);
  if (is_cut && options.spreads_leaks())
    result.spreading.leaks = cut_leak_spreading(values, result);
  if (!has_walls && !has_open_edge)
    result.spreading.leaks = box_leak_spreading(domain, box->axes(), options);

  result.has_obstacles = values.has_obstacles;
  using enum Discretisation::NullVectors;
  result.null_vectors = !values.has_obstacles || (values.on_faces && !is_cut) ? known
                        : values.balances_corners && !is_cut                  ? known_without_source
                                                                              : unknown;
  // Walls couple the checkerboards of central2, which the box keeps apart. On faces, multigrid
  // copes better with weights near a wall or an open mask. It is of no use for the scheme `box`.
  if (!values.has_obstacles || values.balances_corners ||
      (values.on_faces && !walls && !has_open_edge))
    result.box = box;
  if (has_open_edge) {
    result.remaining_side = result.sides.size();
    result.sides.push_back({"mask", Side::open});
  }
  return result;
}

}  // namespace divfree
