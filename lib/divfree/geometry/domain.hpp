#pragma once

#include <functional>
#include <utility>

#include "divfree/arrays/field.hpp"
#include "divfree/geometry/grid.hpp"

namespace divfree {

/// A field as a function, which gives the value of a component at a point.
using Formula = std::function<double(int component, const Point& point)>;

/// A grid shared among a set of ranks.
class Domain {
public:
  /// @throws Error if the grid contradicts itself.
  Domain(Comm comm, Grid grid) : comm_(std::move(comm)), grid_(std::move(grid)) {
    grid_.validate();
  }

  [[nodiscard]] const Comm& comm() const { return comm_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }

  /// A vector field of zeros. Collective.
  [[nodiscard]] Field make_field() const;
  /// A vector field with each value taken at its own position. Collective.
  [[nodiscard]] Field make_field(const Formula& formula) const;

private:
  Comm comm_;
  Grid grid_;
};

/// Sets a slab from a formula, given the positions along each axis of the grid.
void evaluate(const Formula& formula, int component, const Grid& grid,
              const std::vector<std::vector<double>>& positions, Slab& values);

}  // namespace divfree
