#include "divfree/operators/state_window.hpp"

#include "divfree/domain/tensor_product.hpp"

namespace divfree {

StateWindow::StateWindow(const Domain& domain, const Slab* states)
    : grid_(domain.grid()), shape_(grid_.shape()) {
  if (states == nullptr) return;
  for (int a = 0; a < 3; ++a) {
    const auto holds = [&](int end) {
      const Side kind = a < grid_.dimension() ? grid_.axes[a].sides.at(end) : Side::open;
      return grid_.location == Location::nodes && (kind == Side::noslip || kind == Side::fixed) ? 1
                                                                                                : 0;
    };
    free_.at(a) = {holds(0), shape_.at(a) - holds(1)};
  }
  // Rows and faces are shared out a little differently from cells, and stencils reach further.
  constexpr Index reach = 5;
  const Comm& comm = domain.comm();
  std::vector<Index> planes;
  for (Index i = -reach; i < shape_[0] + reach; ++i) planes.push_back(wrapped(0, i));
  const auto window = [&](int rank) {
    const Range own = even_share(shape_[0], comm.size(), rank);
    return Range{own.begin, own.end + 2 * reach};
  };
  const Range own = window(comm.rank());
  states_.resize(own.size() * states->plane_size());
  TensorProduct(comm,
                {Stencil::selection(planes, shape_[0]), Stencil::identity(shape_[1]),
                 Stencil::identity(shape_[2])},
                window)
      .apply(*states, states_);
  plane_starts_.resize(shape_[0]);
  for (Index k = own.begin; k < own.end; ++k)
    plane_starts_[planes[k]] = (k - own.begin) * states->plane_size();
}

Index StateWindow::wrapped(int axis, Index i) const {
  if (i >= 0 && i + 1 < shape_.at(axis)) return i;
  if (axis >= grid_.dimension()) return 0;
  const Axis& along = grid_.axes[axis];
  if (!along.is_periodic()) return std::clamp<Index>(i, 0, along.size() - 1);
  const Index distinct = along.size() - (along.repeated_end ? 1 : 0);
  return (i % distinct + distinct) % distinct;
}

CellState StateWindow::stored(const Shape& cell) const {
  return static_cast<CellState>(states_[plane_starts_[cell[0]] + cell[1] * shape_[2] + cell[2]]);
}

CellState StateWindow::operator[](const Shape& cell) const {
  if (states_.empty()) return CellState::fluid;
  Shape own{};
  Shape inner{};
  for (int a = 0; a < 3; ++a) {
    own[a] = wrapped(a, cell[a]);
    inner[a] = std::clamp(own[a], free_[a].begin, free_[a].end - 1);
  }
  const CellState state = stored(own);
  const bool is_cut_off =
      stored(inner) == CellState::solid || stored(inner) == CellState::walled_outside;
  return state == CellState::fluid && is_cut_off ? CellState::solid : state;
}

}  // namespace divfree
