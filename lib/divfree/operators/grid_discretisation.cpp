#include <cmath>

#include "divfree/operators/discretisation.hpp"
#include "divfree/operators/grid_point_view.hpp"
#include "divfree/operators/state_window.hpp"

namespace divfree {
namespace {

using Role = Discretisation::Role;

Index flat(const Shape& index, const Shape& shape) {
  return (index[0] * shape[1] + index[1]) * shape[2] + index[2];
}

Shape unflat(Index position, const Shape& shape) {
  return {position / (shape[1] * shape[2]), position / shape[2] % shape[1], position % shape[2]};
}

Shape with(Shape index, int axis, Index i) {
  index.at(axis) = i;
  return index;
}

/// Writes a grid's scheme out entry by entry. Without obstacles that is the tensor product of its
/// 1-D operators. With them, each fluid cell's faces are taken one by one.
class GridAssembly {
public:
  GridAssembly(const Domain& domain, Scheme scheme, const Slab* states)
      : grid_(domain.grid()),
        box_(std::make_shared<GridDivergence>(domain, axis_operators(grid_, scheme))),
        axes_(box_->axes()),
        window_(domain, states),
        has_obstacles_(states != nullptr),
        on_faces_(grid_.location == Location::faces),
        out_{.layout = {domain.comm(), grid_.component_shapes()},
             .balance_shape = box_->balance_shape()} {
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
    out_.null_space_known = !has_obstacles_ || on_faces_;
    out_.has_obstacles = has_obstacles_;
    // Walls couple the checkerboards of a central scheme, which the box keeps apart.
    if (!has_obstacles_ || on_faces_) out_.box = box_;
    return std::move(out_);
  }

private:
  [[nodiscard]] int dimension() const { return grid_.dimension(); }
  [[nodiscard]] bool repeats(int c, int a) const {
    return a == c ? axes_[a].normal_repeats : axes_[a].tangential_repeats;
  }
  [[nodiscard]] Index number(int c, const Shape& index) const {
    return out_.layout.number(c, flat(index, out_.layout.shapes()[c]));
  }
  /// Face f of an axis is the low one of cell f.
  [[nodiscard]] Index first_face(int a) const { return grid_.axes[a].faces == Faces::high ? 1 : 0; }

  /// Adds a value to a row, in equal shares of its copies along the axes from `first_axis` on.
  void add_copies(SparseRows& rows, int c, const Shape& index, double weight,
                  int first_axis = 0) const {
    for (int a = first_axis; a < dimension(); ++a) {
      const Index last = out_.layout.shapes()[c].at(a) - 1;
      if (!repeats(c, a) || (index.at(a) != 0 && index.at(a) != last)) continue;
      for (const Index i : {Index{0}, last})
        add_copies(rows, c, with(index, a, i), weight / 2, a + 1);
      return;
    }
    rows.add(number(c, index), weight);
  }

  [[nodiscard]] Point place(int c, const Shape& index) const {
    Point point{};
    for (int a = 0; a < dimension(); ++a) {
      const Axis& axis = grid_.axes[a];
      point.at(axis.direction()) = on_faces_ && a == c ? axis.edges()[index.at(a) + first_face(a)]
                                                       : axis.points()[index.at(a)];
    }
    return point;
  }

  /// A face between fluid and a wall is 0, and one that touches the outside of a mask is ignored.
  [[nodiscard]] std::optional<Role> role_at_obstacle(int c, const Shape& index) const {
    const Index high = index.at(c) + (on_faces_ ? first_face(c) : 0);
    const std::array states{window_[with(index, c, on_faces_ ? high - 1 : high)],
                            window_[with(index, c, high)]};
    const auto has = [&](CellState state) { return std::ranges::count(states, state) > 0; };
    if (states[0] == CellState::fluid && states[1] == CellState::fluid) return std::nullopt;
    if (has(CellState::outside)) return Role::ignored;
    return has(CellState::fluid) || !has(CellState::walled_outside) ? Role::zero : Role::ignored;
  }

  /// The normal component on a side. Next to an obstacle, a centre's own value stands for it.
  void add_side_value(SparseRows& rows, int c, int end, const Shape& cell, double weight) const {
    const auto& entries = axes_[c].ends.at(end).value.entries();
    const bool is_cramped = has_obstacles_ && entries.size() > 1 &&
                            !window_.is_fluid(with(cell, c, cell.at(c) + (end == 0 ? 1 : -1)));
    if (is_cramped) return add_copies(rows, c, cell, weight);
    for (const auto& entry : entries)
      add_copies(rows, c, with(cell, c, entry.column), weight * entry.value);
  }

  Role role_at_sides(int c, const Shape& index, bool is_copy) {
    Role role = Role::free;
    for (int a = 0; a < dimension(); ++a) {
      for (const int end : {0, 1}) {
        const AxisOperator::End& side = axes_[a].ends.at(end);
        if (index.at(a) != end * (out_.layout.shapes()[c].at(a) - 1) ||
            !(a == c ? side.holds_normal : side.holds_tangential))
          continue;
        if (grid_.axes[a].sides.at(end) != Side::fixed) return Role::zero;
        if (grid_.location != Location::centres) {
          role = Role::fixed;
        } else if (!is_copy) {
          add_side_value(out_.held.rows, c, end, index, 1);
          out_.held.rows.end_row();
          out_.held.places.emplace_back(place(c, index)).at(grid_.axes[a].direction()) =
              grid_.side_position(a, end);
        }
      }
    }
    return role;
  }

  void add_value(int c, const Shape& index) {
    double weight = 1;
    bool on_seam = false;
    bool is_copy = false;
    for (int a = 0; a < dimension(); ++a) {
      const std::vector<double>& along =
          a == c ? axes_[a].normal_weights : axes_[a].tangential_weights;
      weight *= along[index.at(a)];
      is_copy = is_copy || (repeats(c, a) && index.at(a) + 1 == std::ssize(along));
      on_seam = on_seam || is_copy || (repeats(c, a) && index.at(a) == 0);
    }
    const std::optional<Role> blocked = has_obstacles_ ? role_at_obstacle(c, index) : std::nullopt;
    if (on_seam && !blocked) {
      out_.seam_values.push_back(std::ssize(out_.roles));
      add_copies(out_.seam_means, c, index, 1);
      out_.seam_means.end_row();
    }
    out_.weights.push_back(blocked ? 0 : weight);
    out_.roles.push_back(blocked ? *blocked : role_at_sides(c, index, is_copy));
    if (out_.roles.back() == Role::fixed) out_.fixed_places.push_back(place(c, index));
  }

  /// Adds the normal component on one face of a fluid cell. False if it leaves the mask.
  bool add_face(SparseRows& rows, int c, int end, const Shape& cell, double weight) const {
    const Axis& axis = grid_.axes[c];
    const Index beyond = cell.at(c) + (end == 0 ? -1 : 1);
    if (!axis.is_periodic() && (beyond < 0 || beyond == axis.size())) {
      add_side_value(rows, c, end, cell, weight);
      return true;
    }
    const Shape neighbour = with(cell, c, window_.wrapped(c, beyond));
    if (!window_.is_fluid(neighbour)) return window_[neighbour] != CellState::outside;
    if (on_faces_) {
      add_copies(rows, c, with(cell, c, window_.wrapped(c, cell.at(c) + end - first_face(c))),
                 weight);
    } else {
      add_copies(rows, c, cell, weight / 2);
      add_copies(rows, c, neighbour, weight / 2);
    }
    return true;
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

  /// The cells of a row along an axis. A repeated cell counts once.
  [[nodiscard]] Range cells_along(int a, Index row) const {
    const auto members = axes_[a].area.row(row);
    return {members.front().column,
            (axes_[a].tangential_repeats ? members.front() : members.back()).column + 1};
  }

  bool add_balance(const Shape& row, int c) {
    bool is_inside = true;
    for_each_member(row, c, [&](const Shape& across, double area) {
      if (!has_obstacles_) {
        for (const auto& entry : axes_[c].difference.row(row.at(c)))
          out_.divergence.add(number(c, with(across, c, entry.column)), area * entry.value);
        return;
      }
      const Range cells = cells_along(c, row.at(c));
      for (Index i = cells.begin; i < cells.end; ++i) {
        const Shape cell = with(across, c, i);
        is_inside = is_inside && window_[cell] != CellState::outside;
        if (!window_.is_fluid(cell)) continue;
        is_inside = add_face(out_.divergence, c, 0, cell, -area) &&
                    add_face(out_.divergence, c, 1, cell, area) && is_inside;
      }
    });
    return is_inside;
  }

  /// Joins a row to the next along an axis, or records its flux through the side.
  void connect(const Shape& row, int c, int end, Discretisation::Row& properties) {
    const Index last = out_.balance_shape.at(c) - 1;
    const bool on_side = row.at(c) == end * last;
    const Range cells = cells_along(c, row.at(c));
    bool is_passable = false;
    for_each_member(row, c, [&](const Shape& across, double area) {
      const Shape cell = with(across, c, end == 0 ? cells.begin : cells.end - 1);
      if (!window_.is_fluid(cell)) return;
      is_passable =
          is_passable || window_.is_fluid(with(cell, c, cell.at(c) + (end == 0 ? -1 : 1)));
      if (!on_side || properties.volume == 0) return;
      if (has_obstacles_) {
        add_face(out_.outflow_rows, c, end, cell, end == 0 ? -area : area);
      } else {
        add_side_value(out_.outflow_rows, c, end, cell, end == 0 ? -area : area);
      }
    });
    if (on_side) {
      out_.outflow_rows.end_row();
      out_.outflows.push_back({side_numbers_[c] + end, flat(row, out_.balance_shape)});
      properties.open =
          properties.open || (is_passable && grid_.axes[c].sides.at(end) == Side::open);
    }
    if (end == 1 && is_passable && (!on_side || grid_.axes[c].is_periodic())) {
      out_.neighbours.emplace_back(
          flat(row, out_.balance_shape),
          flat(with(row, c, on_side ? 0 : row.at(c) + 1), out_.balance_shape));
    }
  }

  void add_row(const Shape& row) {
    Discretisation::Row properties;
    for_each_member(row, -1, [&](const Shape& cell, double volume) {
      properties.volume += window_.is_fluid(cell) ? volume : 0;
    });
    const bool has_matrix = std::ranges::none_of(axes_, &AxisOperator::spectral);
    for (int c = 0; c < dimension() && has_matrix && !properties.open; ++c)
      properties.open = !add_balance(row, c);
    if (properties.open) {
      out_.divergence.clear_row();
      properties.volume = 0;
    }
    out_.divergence.end_row();
    for (int a = 0; a < dimension(); ++a) {
      properties.sections.at(a) = properties.volume / axes_[a].row_steps[row.at(a)];
      properties.place.at(grid_.axes[a].direction()) = axes_[a].row_positions[row.at(a)];
      for (const int end : {0, 1}) connect(row, a, end, properties);
    }
    out_.rows.push_back(properties);
  }

  /// Averages the cells on the two sides of each face.
  [[nodiscard]] Stencil cells_beside_faces(int a) const {
    const Index faces = out_.layout.shapes()[a].at(a);
    std::vector<Stencil::Entry> entries;
    for (Index k = 0; k < faces; ++k) {
      for (const Index step : {-1, 0})
        entries.push_back({k, window_.wrapped(a, k + first_face(a) + step), 0.5});
    }
    return {faces, grid_.axes[a].size(), std::move(entries)};
  }

  void add_scalar_maps() {
    const Comm& comm = out_.layout.comm();
    std::vector<Stencil> areas;
    std::vector<TensorProduct> to_values;
    for (int c = 0; c < dimension(); ++c) {
      areas.push_back(axes_[c].area);
      std::vector<Stencil> factors;
      for (int a = 0; a < dimension(); ++a)
        factors.push_back(on_faces_ && a == c ? cells_beside_faces(a)
                                              : Stencil::identity(grid_.axes[a].size()));
      to_values.emplace_back(comm, factors);
    }
    // Values that count touch only fluid, so NaN elsewhere reaches no others.
    out_.spread = [to_values](const Slab& scalar, Field& values) {
      for (std::size_t c = 0; c < values.size(); ++c) to_values[c].apply(scalar, values[c]);
    };
    const Range cells = FlatLayout(comm, {grid_.shape()}).own();
    std::vector<bool> fluid;
    for (Index p = cells.begin; p < cells.end; ++p)
      fluid.push_back(window_.is_fluid(unflat(p, grid_.shape())));
    out_.integrate = [fluid, product = TensorProduct(comm, areas)](const Slab& scalar,
                                                                   Slab& integrals) {
      Slab inside(scalar.comm(), scalar.shape());
      for (Index p = 0; p < inside.size(); ++p)
        inside.values()[p] = fluid[p] ? scalar.values()[p] : 0;
      product.apply(inside, integrals);
    };
  }

  const Grid& grid_;
  std::shared_ptr<const GridDivergence> box_;
  const std::vector<AxisOperator>& axes_;
  StateWindow window_;
  bool has_obstacles_;
  bool on_faces_;
  std::vector<int> side_numbers_;
  Discretisation out_;
};

}  // namespace

Discretisation discretise(const Domain& domain, Scheme scheme, const Slab* states) {
  if (states != nullptr) require_scheme_for_obstacles(scheme);
  Discretisation result = GridAssembly(domain, scheme, states).finish();
  const auto outside = static_cast<double>(CellState::outside);
  if (states != nullptr && domain.comm().any(std::ranges::count(states->values(), outside) > 0)) {
    result.box.reset();
    result.remaining_side = result.sides.size();
    result.sides.push_back({"mask", Side::open});
  }
  return result;
}

}  // namespace divfree
