#include "divfree/operators/grid/state_window.hpp"

#include <algorithm>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/grid_obstacles.hpp"

namespace divfree {
namespace {

/// The planes of a rank's window. They are numbered from `reach` planes before the grid's first.
Range window_of(const Comm& comm, Index planes, int rank) {
  const Range own = even_share(planes, comm.size(), rank);
  return {own.begin, own.end + 2 * StateWindow::reach};
}

}  // namespace

StateWindow::StateWindow(const Domain& domain, const Slab* states, bool is_staircase)
    : shape_(domain.grid().shape()) {
  const Grid& grid = domain.grid();
  for (int a = 0; a < 3; ++a) {
    const bool wraps = a < grid.dimension() && grid.axes[a].is_periodic();
    const Index distinct = shape_.at(a) - (wraps && grid.axes[a].repeated_end ? 1 : 0);
    for (Index i = -reach; i < shape_.at(a) + reach; ++i) {
      wrapped_.at(a).push_back(wraps ? (i % distinct + distinct) % distinct
                                     : std::clamp<Index>(i, 0, distinct - 1));
    }
  }
  if (states == nullptr) return;
  const Range own = window_of(domain.comm(), shape_[0], domain.comm().rank());
  for (const double value : fetch(*states)) states_.push_back(static_cast<CellState>(value));
  plane_starts_.assign(shape_[0], -1);
  for (Index k = own.begin; k < own.end; ++k)
    plane_starts_[wrapped_[0][k]] = (k - own.begin) * states->plane_size();
  if (is_staircase && grid.location == Location::nodes) close_cut_off_nodes(grid);
}

std::vector<double> StateWindow::fetch(const Slab& values) const {
  const Comm& comm = values.comm();
  const auto window = [&](int rank) { return window_of(comm, shape_[0], rank); };
  std::vector<double> near(window(comm.rank()).size() * values.plane_size());
  TensorProduct(comm,
                {Stencil::selection(wrapped_[0], shape_[0]), Stencil::identity(shape_[1]),
                 Stencil::identity(shape_[2])},
                window)
      .apply(values, near);
  return near;
}

void StateWindow::close_cut_off_nodes(const Grid& grid) {
  const auto nearest_free = [&](int a, Index i) {
    const auto holds = [&](int end) {
      const Side kind = a < grid.dimension() ? grid.axes[a].sides.at(end) : Side::open;
      return kind == Side::noslip || kind == Side::fixed ? 1 : 0;
    };
    return std::clamp<Index>(i, holds(0), shape_.at(a) - 1 - holds(1));
  };
  for (Index i = 0; i < shape_[0]; ++i) {
    if (plane_starts_[i] < 0 || plane_starts_[nearest_free(0, i)] < 0) continue;
    for (Index j = 0; j < shape_[1]; ++j) {
      for (Index k = 0; k < shape_[2]; ++k) {
        const CellState inner =
            (*this)[{nearest_free(0, i), nearest_free(1, j), nearest_free(2, k)}];
        const bool is_wall = is_behind_wall(inner);
        if (is_wall && is_fluid({i, j, k})) states_[position({i, j, k})] = CellState::solid;
      }
    }
  }
}

}  // namespace divfree
