#include "divfree/operators/grid/grid_balances.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "divfree/operators/grid/cut_cells.hpp"
#include "divfree/operators/grid/surroundings.hpp"

namespace divfree {
namespace {

/// Adds the entries of a row that has not been ended to the current row.
void append(SparseRows& rows, const SparseRows& unfinished) {
  rows.columns.insert(rows.columns.end(), unfinished.columns.begin(), unfinished.columns.end());
  rows.values.insert(rows.values.end(), unfinished.values.begin(), unfinished.values.end());
}

/// Below, a `row` is the index of a control volume in the array of balances. The cells that it
/// covers, wholly or in part, are called its members.
class GridBalances {
public:
  GridBalances(const GridValues& values, int fit_degree, Discretisation& out)
      : values_(values),
        grid_(values.grid),
        axes_(values.axes),
        window_(values.window),
        out_(out),
        surroundings_(values),
        has_matrix_(!any_spectral(axes_)) {
    if (values.surface) cut_.emplace(values, fit_degree);
    side_numbers_.resize(axes_.size());
    for (const int a : grid_.xyz_order()) {
      side_numbers_[a] = static_cast<int>(out_.sides.size());
      for (const int end : {0, 1})
        out_.sides.push_back({grid_.axes[a].side_name(end), grid_.axes[a].sides.at(end)});
    }
  }

  std::vector<double> add_all() {
    const Range rows = FlatLayout(out_.layout.comm(), {out_.balance_shape}).own();
    out_.rows.reserve(rows.size());
    out_.neighbours.reserve(dimension() * rows.size());
    out_.divergence.starts.reserve(rows.size() + 1);
    // Most rows have two entries for each axis, or for each corner and axis. Cut rows have far
    // more, and memory that stays unused costs nothing.
    const Index usual_entries =
        Index{dimension()} * (values_.balances_corners ? 1 << dimension() : 2);
    out_.divergence.reserve((rows.size() + 2) * usual_entries * (cut_ ? 2 : 1));
    if (cut_) volume_shares_.reserve(rows.size());
    const Shape& shape = out_.balance_shape;
    const Range planes = even_share(shape[0], out_.layout.comm().size(), out_.layout.comm().rank());
    for_each_index({planes.begin, 0, 0}, {planes.end - 1, shape[1] - 1, shape[2] - 1},
                   [&](const Shape& row) { add_row(row); });
    return std::move(volume_shares_);
  }

private:
  [[nodiscard]] int dimension() const { return grid_.dimension(); }

  /// Calls visit(cell, extent) for each member of a row, where the extent is the product of the
  /// member's widths within the row. The axis `skipped` is left out, and the cell's index along it
  /// is 0. So the extent is an area, or a volume if `skipped` is −1.
  template <class Visit>
  void for_each_member(const Shape& row, int skipped, const Visit& visit) const {
    static const Stencil single = Stencil::identity(1);
    const auto members = [&](int a) {
      if (a == skipped || a >= dimension()) return single.row(0);
      return (skipped < 0 ? axes_[a].integral() : axes_[a].area).row(row.at(a));
    };
    for (const auto& x : members(0)) {
      for (const auto& y : members(1)) {
        for (const auto& z : members(2))
          visit(Shape{x.column, y.column, z.column}, x.value * y.value * z.value);
      }
    }
  }

  /// The first or the last member of a row along an axis. A repeated cell counts once.
  [[nodiscard]] Index end_cell(int a, Index row, int end) const {
    if (values_.balances_corners && grid_.axes[a].is_periodic())
      return window_.wrapped(a, row + end - 1);
    const auto members = axes_[a].area.row(row);
    return (end == 0 || axes_[a].tangential_repeats ? members.front() : members.back()).column;
  }

  /// Adds one component's part of a balance. Returns false if it needs a value outside the mask.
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

  /// Records the flux out of a row through the side that it lies on. The outer ring of a mask
  /// has no balance, but flow leaves through it all the same, unless the side is a wall.
  void add_outflow(const Shape& row, int c, int end, bool has_balance) {
    const bool counts = has_balance || !is_wall(grid_.axes[c].sides.at(end));
    // The two ends of a periodic axis must cancel, whichever of their corners have a balance.
    const bool is_seam = values_.balances_corners && grid_.axes[c].is_periodic();
    for_each_member(row, c, [&](const Shape& across, double area) {
      const Shape cell = with(across, c, end_cell(c, row.at(c), end));
      if (!is_seam && !(counts && window_.is_fluid(cell))) return;
      if (values_.has_obstacles && !values_.balances_corners) {
        values_.add_face(out_.outflow_rows, c, end, cell, end == 0 ? -area : area);
      } else {
        values_.add_side_value(out_.outflow_rows, c, end, cell,
                               (end == 0 ? -area : area) * axes_[c].ends.at(end).girth);
      }
    });
    end_outflow(row, c, end);
  }

  /// Whether fluid can pass from a row to the next one along axis c, or out through the side there.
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

  /// Adds a row that is on no side and has only fluid round it, as the whole box has it.
  void add_clear_row(const Shape& row) {
    static const Stencil single = Stencil::identity(1);
    for (int c = 0; c < dimension() && has_matrix_; ++c) {
      const auto factor = [&](int a) {
        if (a >= dimension()) return single.row(0);
        return (a == c ? axes_[a].difference : axes_[a].area).row(row.at(a));
      };
      const Shape& shape = out_.layout.shapes()[c];
      for (const auto& x : factor(0)) {
        const Index plane = out_.layout.number(c, flat({x.column, 0, 0}, shape));
        for (const auto& y : factor(1)) {
          for (const auto& z : factor(2)) {
            out_.divergence.add(plane + flat({0, y.column, z.column}, shape),
                                x.value * y.value * z.value);
          }
        }
      }
    }
    out_.divergence.end_row();
    for (int a = 0; a < dimension(); ++a) {
      out_.neighbours.emplace_back(flat(row, out_.balance_shape),
                                   flat(with(row, a, row.at(a) + 1), out_.balance_shape));
    }
  }

  /// Adds a row that no wall cuts. One that reaches outside the mask has no balance, and is open.
  void add_plain_row(const Shape& row, Discretisation::Row& properties) {
    for (int c = 0; c < dimension() && has_matrix_ && !properties.open; ++c)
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
        if ((grid_.axes[a].is_periodic() || balance.leaves_mask) && is_on_side(row, a, end))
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
    // A fit can have larger entries than a difference, and they magnify the rounding of the values.
    // The sections grow with them, so that a rounded field keeps a small relative divergence.
    for (Index k = out_.divergence.starts.end()[-2]; k < out_.divergence.starts.back(); ++k) {
      properties.sections.at(out_.layout.locate(out_.divergence.columns[k]).first) +=
          std::abs(out_.divergence.values[k]) / 4;
    }
  }

  /// The length of a row's step along an axis. That of a longitude depends on the latitude.
  [[nodiscard]] double true_step(const Shape& row, int a) const {
    double step = axes_[a].row_steps[row.at(a)];
    for (int b = 0; b < dimension(); ++b) {
      if (b == a || !axes_[b].volume) continue;
      step *= axes_[b].volume->row(row.at(b))[0].value / axes_[b].area.row(row.at(b))[0].value;
    }
    return step;
  }

  void add_row(const Shape& row) {
    bool is_inner = true;
    for (int a = 0; a < dimension(); ++a)
      is_inner = is_inner && !is_on_side(row, a, 0) && !is_on_side(row, a, 1);
    const Surroundings::Kind near = is_inner ? surroundings_.of(row) : Surroundings::mixed;
    Discretisation::Row properties;
    for_each_member(row, -1, [&](const Shape& cell, double volume) {
      properties.volume += near == Surroundings::all_fluid || window_.is_fluid(cell) ? volume : 0;
    });
    const double whole_volume = properties.volume;
    if (near == Surroundings::all_fluid) {
      add_clear_row(row);
    } else if (near == Surroundings::no_fluid) {
      out_.divergence.end_row();
    } else if (const auto balance = cut_ ? cut_->balance(row) : std::nullopt) {
      add_cut_row(row, *balance, properties);
    } else {
      add_plain_row(row, properties);
    }
    if (cut_) volume_shares_.push_back(whole_volume > 0 ? properties.volume / whole_volume : 0);
    for (int a = 0; a < dimension(); ++a) {
      if (properties.volume > 0) {
        properties.sections.at(a) =
            std::max(properties.sections.at(a), whole_volume / true_step(row, a));
      }
      properties.place.at(grid_.axes[a].direction()) = axes_[a].row_positions[row.at(a)];
    }
    out_.rows.push_back(properties);
  }

  const GridValues& values_;
  const Grid& grid_;
  std::span<const AxisOperator> axes_;
  const StateWindow& window_;
  Discretisation& out_;
  Surroundings surroundings_;
  bool has_matrix_;
  std::optional<CutCells> cut_;
  std::vector<int> side_numbers_;  ///< For each axis, the index of its low side in `out_.sides`.
  std::vector<double> volume_shares_;
};

}  // namespace

std::vector<double> add_grid_balances(const GridValues& values, int fit_degree,
                                      Discretisation& out) {
  return GridBalances(values, fit_degree, out).add_all();
}

}  // namespace divfree
