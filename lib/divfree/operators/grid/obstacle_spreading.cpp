#include "divfree/operators/grid/obstacle_spreading.hpp"

#include <algorithm>
#include <cmath>

#include "divfree/operators/grid/radial_axis.hpp"
#include "divfree/operators/point_weights.hpp"

namespace divfree {
namespace {

using Role = Discretisation::Role;

/// A radial flow out of an axis of symmetry diverges like 1 / r, so it is spread on any grid.
bool spreads_from(const Grid& grid, const CorrectionOptions& options, int a, int end) {
  const bool is_axis = is_radius(grid, a) && grid.axes[a].collapsed.at(end);
  return is_axis ? options.spreads_from(Side::wall) : options.spreads_from(grid.axes[a], end);
}

/// Writes the SpreadingStep of one component. The unknowns are e at that component's values. A
/// value that is not free gets only a diagonal entry, so it takes no part.
class ComponentSpreading {
public:
  ComponentSpreading(const GridValues& values, const CorrectionOptions& options, int component)
      : values_(values),
        options_(options),
        c_(component),
        shape_(values.layout.shapes()[component]) {
    for (int a = 0; a < values.dimension(); ++a) positions_.push_back(values.grid.positions(c_, a));
  }

  SpreadingStep finish() {
    const Range own = values_.layout.positions(c_);
    for (Index p = own.begin; p < own.end; ++p) add_value(unflat(p, shape_));
    // GridValues numbers the whole field, but a step reads only one component.
    for (Index& column : read_.columns) column = values_.layout.locate(column).second;
    const Comm& comm = values_.layout.comm();
    return {c_, shape_, SlabMap(SparseMatrix(comm, read_, own.size())),
            SparseMatrix(comm, system_, own.size()),
            SlabMap(SparseMatrix(comm, extend_, own.size()))};
  }

private:
  /// The number of values along an axis, not counting a repeated end.
  [[nodiscard]] Index distinct(int a) const {
    return shape_.at(a) - (values_.repeats(c_, a) ? 1 : 0);
  }
  [[nodiscard]] double width(int a, Index i) const {
    return values_.grid.axes[a].width(std::min(i, values_.grid.axes[a].size() - 1));
  }

  void add_value(const Shape& index) {
    Shape original = index;
    double volume = 1;
    for (int a = 0; a < values_.dimension(); ++a) {
      original.at(a) %= distinct(a);
      volume *= width(a, index.at(a));
    }
    const bool is_free =
        !values_.role_at_obstacle(c_, index) && values_.role_at_sides(c_, index) == Role::free;
    if (is_free) extend_.add(flat(original, shape_), 1);
    system_.add(flat(index, shape_), volume);
    for (int a = 0; a < values_.dimension() && is_free && original == index; ++a) {
      const double length =
          spreading_length * (values_.grid.side_position(a, 1) - values_.grid.side_position(a, 0));
      for (const int end : {0, 1})
        add_link(index, a, end, length * length * volume / width(a, index.at(a)));
    }
    for (SparseRows* rows : {&read_, &system_, &extend_}) rows->end_row();
  }

  /// Adds the term between a value and its next neighbour along an axis, or the side there.
  /// `stiffness` is ℓ² times the area between the two.
  void add_link(const Shape& index, int a, int end, double stiffness) {
    const Axis& axis = values_.grid.axes[a];
    const Index i = index.at(a);
    const Index j = i + (end == 0 ? -1 : 1);
    const bool is_beyond = j < 0 || j >= distinct(a);
    const bool is_spread = spreads_from(values_.grid, options_, a, end);
    if (is_beyond && !axis.is_periodic()) {
      if (!prescribes_velocity(axis.sides.at(end))) return;
      stiffness /= std::abs(positions_[a][i] - values_.grid.side_position(a, end));
      system_.add(flat(index, shape_), stiffness);
      if (is_spread && a == c_ && values_.axes[a].ends.at(end).holds_normal)
        values_.add_side_value(read_, c_, end, index, stiffness);
      return;
    }
    const Shape other = with(index, a, (j + distinct(a)) % distinct(a));
    const std::optional<Role> blocked = values_.role_at_obstacle(c_, other);
    if (blocked == Role::ignored) return;
    stiffness /= is_beyond ? axis.width(0) : std::abs(positions_[a][j] - positions_[a][i]);
    system_.add(flat(index, shape_), stiffness);
    if (blocked) return;
    if (values_.role_at_sides(c_, other) == Role::free) {
      system_.add(flat(other, shape_), -stiffness);
    } else if (is_spread) {
      values_.add(read_, c_, other, stiffness);
    }
  }

  const GridValues& values_;
  const CorrectionOptions& options_;
  int c_;
  Shape shape_;
  std::vector<std::vector<double>> positions_;
  SparseRows read_, system_, extend_;
};

}  // namespace

std::vector<SpreadingStep> obstacle_spreading(const GridValues& values,
                                              const CorrectionOptions& options) {
  std::vector<SpreadingStep> steps;
  for (int c = 0; c < values.dimension(); ++c) {
    bool is_held = false;
    for (int a = 0; a < values.dimension(); ++a) {
      for (const int end : {0, 1}) {
        is_held = is_held || (spreads_from(values.grid, options, a, end) &&
                              values.axes[a].ends.at(end).holds(a == c));
      }
    }
    if (is_held) steps.push_back(ComponentSpreading(values, options, c).finish());
  }
  return steps;
}

}  // namespace divfree
