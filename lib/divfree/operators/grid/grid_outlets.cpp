#include "divfree/operators/grid/grid_outlets.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "divfree/base/disjoint_sets.hpp"

namespace divfree {
namespace {

constexpr std::size_t most_outlets_per_side = 32;

/// The layer of nodes or cells on one side, of which every rank has the whole. Its indices are 0
/// along the axis of the side. Two fluid cells are in one patch if they share at least a corner.
class SideLayer {
public:
  /// Collective.
  SideLayer(const GridValues& values, const Slab& states, int axis, int end)
      : values_(values),
        axis_(axis),
        end_(end),
        shape_(with(states.shape(), axis, 1)),
        is_fluid_(count(shape_)),
        patches_(count(shape_)) {
    for (Index p = 0; p < count(shape_); ++p) {
      const auto [i, j, k] = with(unflat(p, shape_), axis, end * (states.shape().at(axis) - 1));
      if (states.planes().contains(i) && states(i, j, k) == static_cast<double>(CellState::fluid))
        is_fluid_[p] = 1;
    }
    states.comm().sum_each(is_fluid_);
    for (Index p = 0; p < count(shape_); ++p) {
      if (is_fluid_[p] > 0)
        for_each_fluid_near(unflat(p, shape_), 1, [&](Index other) { patches_.join(p, other); });
    }
  }

  /// The area and the centre of each patch, by the patch's number.
  [[nodiscard]] std::map<Index, Outlet> measure_patches() {
    std::vector<std::vector<double>> widths;
    for (const AxisOperator& along : values_.axes)
      widths.push_back(along.area.transposed().row_sums());
    std::map<Index, Outlet> outlets;
    for (Index p = 0; p < count(shape_); ++p) {
      if (is_fluid_[p] == 0) continue;
      const Shape cell = unflat(p, shape_);
      double area = values_.axes[axis_].ends.at(end_).girth;
      for (int a = 0; a < values_.dimension(); ++a) area *= a == axis_ ? 1 : widths[a][cell.at(a)];
      if (area == 0) continue;
      Outlet& outlet = outlets[patches_.find(p)];
      outlet.area += area;
      for (int a = 0; a < values_.dimension(); ++a) {
        const Axis& axis = values_.grid.axes[a];
        const double place =
            a == axis_ ? values_.grid.side_position(a, end_) : axis.points()[cell.at(a)];
        double& mean = outlet.centre.at(axis.direction());
        mean += area / outlet.area * (place - mean);
      }
    }
    return outlets;
  }

  /// The patch that a control volume on the side opens into, or −1. One that a wall cuts may reach
  /// the side beside its own cell.
  [[nodiscard]] Index patch_at(const Shape& row) {
    Shape low{};
    Shape high{};
    for (int a = 0; a < values_.dimension(); ++a) {
      if (a == axis_) continue;
      const auto members = values_.axes[a].area.row(row.at(a));
      low.at(a) = members.front().column;
      high.at(a) = members.back().column;
    }
    Index patch = -1;
    for (Index reach = 0; reach <= 1 && patch < 0; ++reach) {
      // The corners of a box of cells are all of its cells, if no edge is longer than two.
      for_each_index({0, 0, 0}, {1, 1, 1}, [&](const Shape& corner) {
        Shape cell{};
        for (int a = 0; a < 3; ++a) cell.at(a) = corner.at(a) == 0 ? low.at(a) : high.at(a);
        for_each_fluid_near(cell, reach, [&](Index p) { patch = patches_.find(p); });
      });
    }
    return patch;
  }

private:
  template <class Visit>
  void for_each_fluid_near(const Shape& cell, Index reach, const Visit& visit) const {
    Shape low = cell;
    Shape high = cell;
    for (int a = 0; a < values_.dimension(); ++a) {
      low.at(a) -= a == axis_ ? 0 : reach;
      high.at(a) += a == axis_ ? 0 : reach;
    }
    for_each_index(low, high, [&](Shape other) {
      if (!values_.has_cell(other)) return;
      for (int a = 0; a < 3; ++a) other.at(a) = (other.at(a) + shape_.at(a)) % shape_.at(a);
      if (const Index p = flat(other, shape_); is_fluid_[p] > 0) visit(p);
    });
  }

  const GridValues& values_;
  int axis_;
  int end_;
  Shape shape_;
  std::vector<double> is_fluid_;
  DisjointSets patches_;
};

void add_side_outlets(const Grid& grid, SideLayer layer, int side, Discretisation& out) {
  const std::map<Index, Outlet> found = layer.measure_patches();
  if (found.size() > most_outlets_per_side) return;
  std::vector<std::pair<Index, Outlet>> patches(found.begin(), found.end());
  // Centres count to a millionth of the box, so that rounding cannot order two that are level.
  std::ranges::stable_sort(patches, {}, [&](const auto& patch) {
    Point place{};
    for (const Axis& axis : grid.axes) {
      const double length = axis.edges().back() - axis.edges().front();
      place.at(axis.direction()) =
          std::round(1e6 * patch.second.centre.at(axis.direction()) / length);
    }
    return place;
  });
  std::map<Index, int> outlet_of_patch;
  for (auto& [patch, outlet] : patches) {
    outlet_of_patch[patch] = static_cast<int>(out.outlets.size());
    outlet.name = fmt::format("{}:{}", out.sides[side].name, outlet_of_patch.size());
    out.outlets.push_back(std::move(outlet));
  }
  for (Discretisation::Outflow& piece : out.outflows) {
    if (piece.side != side) continue;
    const auto entry = outlet_of_patch.find(layer.patch_at(unflat(piece.row, out.balance_shape)));
    if (entry != outlet_of_patch.end()) piece.outlet = entry->second;
  }
}

}  // namespace

void add_grid_outlets(const GridValues& values, const Slab& states, Discretisation& out) {
  int side = 0;
  for (const int axis : values.grid.xyz_order()) {
    for (const int end : {0, 1}) {
      const Side kind = out.sides[side].kind;
      if (kind == Side::open || kind == Side::fixed)
        add_side_outlets(values.grid, SideLayer(values, states, axis, end), side, out);
      ++side;
    }
  }
}

}  // namespace divfree
