#include "divfree/operators/grid/grid_values.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace divfree {

GridValues::GridValues(const Domain& domain, std::span<const AxisOperator> operators,
                       const Slab* states, const WallLevel* level)
    : grid(domain.grid()),
      axes(operators),
      layout(domain.comm(), grid.component_shapes()),
      window(domain, states, level == nullptr),
      surface(level != nullptr ? std::optional<WallSurface>(std::in_place, grid, window, *level,
                                                            axes[0].balances_corners)
                               : std::nullopt),
      has_obstacles(states != nullptr),
      on_faces(grid.location == Location::faces),
      balances_corners(axes[0].balances_corners) {}

bool GridValues::has_cell(const Shape& cell) const {
  for (int a = 0; a < dimension(); ++a) {
    const Axis& axis = grid.axes[a];
    if (!axis.is_periodic() && !Range{0, axis.size()}.contains(cell.at(a))) return false;
  }
  return true;
}

Point GridValues::place(int c, const Shape& index) const {
  Point point{};
  for (int a = 0; a < dimension(); ++a) {
    const Axis& axis = grid.axes[a];
    point.at(axis.direction()) =
        on_faces && a == c ? axis.edges()[index.at(a) + first_face(a)] : axis.points()[index.at(a)];
  }
  return point;
}

Stencil GridValues::cells_beside_faces(int a) const {
  const Index faces = layout.shapes()[a].at(a);
  std::vector<Stencil::Entry> entries;
  for (Index k = 0; k < faces; ++k) {
    for (const Index step : {-1, 0})
      entries.push_back({k, window.wrapped(a, k + first_face(a) + step), 0.5});
  }
  return {faces, grid.axes[a].size(), std::move(entries)};
}

std::optional<GridValues::Role> GridValues::role_at_obstacle(int c, const Shape& index) const {
  if (!has_obstacles || (!on_faces && window.is_fluid(index))) return std::nullopt;
  // A value on a face touches the cells on its two sides, and any other only its own.
  const Index high = index.at(c) + (on_faces ? first_face(c) : 0);
  const std::array states{window[with(index, c, on_faces ? high - 1 : high)],
                          window[with(index, c, high)]};
  const auto has = [&](CellState state) { return std::ranges::count(states, state) > 0; };
  const auto is_middle_in_fluid = [&] {
    const Shape middle{2 * index[0] + 1, 2 * index[1] + 1, 2 * index[2] + 1};
    return surface->level(with(middle, c, 2 * high)) > 0;
  };
  if (has(CellState::outside)) return Role::ignored;
  // A face on a side has only one cell, and the wall may pass between the face and that cell's
  // centre. If only the face is in the fluid, no balance reads its value.
  const bool is_on_side =
      on_faces && !grid.axes[c].is_periodic() && high % grid.axes[c].size() == 0;
  if (surface && is_on_side && is_middle_in_fluid() != has(CellState::fluid))
    return has(CellState::fluid) || is_wall(grid.axes[c].sides.at(high == 0 ? 0 : 1))
               ? Role::zero
               : Role::ignored;
  if (states[0] == CellState::fluid && states[1] == CellState::fluid) return std::nullopt;
  if (surface && has(CellState::fluid) && has(CellState::solid) && is_middle_in_fluid())
    return std::nullopt;
  return has(CellState::fluid) || !has(CellState::walled_outside) ? Role::zero : Role::ignored;
}

GridValues::Role GridValues::role_at_sides(int c, const Shape& index) const {
  Role role = Role::free;
  for (int a = 0; a < dimension(); ++a) {
    for (const int end : {0, 1}) {
      if (index.at(a) != end * (layout.shapes()[c].at(a) - 1) ||
          !axes[a].ends.at(end).holds(a == c))
        continue;
      if (grid.axes[a].sides.at(end) != Side::fixed) return Role::zero;
      if (grid.location != Location::centres) role = Role::fixed;
    }
  }
  return role;
}

void GridValues::add(SparseRows& rows, int c, const Shape& index, double weight,
                     int first_axis) const {
  for (int a = first_axis; a < dimension(); ++a) {
    const Index last = layout.shapes()[c].at(a) - 1;
    if (!repeats(c, a) || (index.at(a) != 0 && index.at(a) != last)) continue;
    for (const Index i : {Index{0}, last}) add(rows, c, with(index, a, i), weight / 2, a + 1);
    return;
  }
  rows.add(layout.number(c, flat(index, layout.shapes()[c])), weight);
}

void GridValues::add_side_value(SparseRows& rows, int c, int end, const Shape& cell,
                                double weight) const {
  const std::vector<Stencil::Entry>& entries = axes[c].ends.at(end).value.entries();
  const auto is_fluid = [&](const Stencil::Entry& entry) {
    return window.is_fluid(with(cell, c, entry.column));
  };
  if (!has_obstacles || on_faces || grid.axes[c].is_periodic() ||
      std::ranges::all_of(entries, is_fluid)) {
    for (const auto& entry : entries)
      add(rows, c, with(cell, c, entry.column), weight * entry.value);
    return;
  }
  // An obstacle is too near for the scheme's own extrapolation, so a shorter one serves.
  const Shape inner = with(cell, c, cell.at(c) + (end == 0 ? 1 : -1));
  const bool is_linear = grid.location == Location::centres && window.is_fluid(inner);
  add(rows, c, cell, is_linear ? 1.5 * weight : weight);
  if (is_linear) add(rows, c, inner, -0.5 * weight);
}

bool GridValues::add_face(SparseRows& rows, int c, int end, const Shape& cell,
                          double weight) const {
  const Axis& axis = grid.axes[c];
  const Index beyond = cell.at(c) + (end == 0 ? -1 : 1);
  if (!axis.is_periodic() && (beyond < 0 || beyond == axis.size())) {
    add_side_value(rows, c, end, cell, weight * axes[c].ends.at(end).girth);
    return true;
  }
  const Shape neighbour = with(cell, c, window.wrapped(c, beyond));
  if (!window.is_fluid(neighbour)) return window[neighbour] != CellState::outside;
  const AxisOperator& op = axes[c];
  const auto add_share = [&](const Shape& index, double share) {
    const double girth = !op.edge_girths.empty() ? op.edge_girths[std::min(cell.at(c), beyond)]
                         : !op.girths.empty()    ? op.girths[index.at(c)]
                                                 : 1;
    add(rows, c, index, share * girth * weight);
  };
  if (on_faces) {
    add_share(with(cell, c, window.wrapped(c, cell.at(c) + end - first_face(c))), 1);
  } else {
    add_share(cell, 0.5);
    add_share(neighbour, 0.5);
  }
  return true;
}

void GridValues::hold_side_values(int c, const Shape& index,
                                  Discretisation::Functionals& fixed_normals) const {
  for (const int end : {0, 1}) {
    if (index.at(c) != end * (grid.axes[c].size() - 1) || !axes[c].ends.at(end).holds_normal)
      continue;
    add_side_value(fixed_normals.rows, c, end, index, 1);
    fixed_normals.rows.end_row();
    fixed_normals.places.emplace_back(place(c, index)).at(grid.axes[c].direction()) =
        grid.side_position(c, end);
  }
}

void GridValues::describe_value(int c, const Shape& index, Discretisation& out) const {
  if (const std::optional<Role> blocked = role_at_obstacle(c, index)) {
    out.weights.push_back(0);
    out.roles.push_back(*blocked);
    return;
  }
  double weight = 1;
  bool is_on_seam = false;
  bool is_copy = false;
  for (int a = 0; a < dimension(); ++a) {
    const std::vector<double>& along = a == c ? axes[a].normal_weights : axes[a].tangential_weights;
    weight *= along[index.at(a)];
    is_copy = is_copy || (repeats(c, a) && index.at(a) + 1 == std::ssize(along));
    is_on_seam = is_on_seam || is_copy || (repeats(c, a) && index.at(a) == 0);
  }
  if (is_on_seam) {
    out.seam_values.push_back(std::ssize(out.roles));
    add(out.seam_means, c, index, 1);
    out.seam_means.end_row();
  }
  out.weights.push_back(weight);
  out.roles.push_back(role_at_sides(c, index));
  if (out.roles.back() == Role::fixed) out.fixed_places.push_back(place(c, index));
  if (grid.location == Location::centres && !is_copy) hold_side_values(c, index, out.fixed_normals);
}

void GridValues::describe(Discretisation& out) const {
  out.weights.reserve(layout.own().size());
  out.roles.reserve(layout.own().size());
  for (int c = 0; c < dimension(); ++c) {
    const Shape& shape = layout.shapes()[c];
    const Range planes = even_share(shape[0], layout.comm().size(), layout.comm().rank());
    for_each_index({planes.begin, 0, 0}, {planes.end - 1, shape[1] - 1, shape[2] - 1},
                   [&](const Shape& index) { describe_value(c, index, out); });
  }
}

}  // namespace divfree
