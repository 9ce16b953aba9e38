#include "divfree/programs/values/mask_edge.hpp"

#include <fmt/ranges.h>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/geometry/cell_state.hpp"

namespace divfree {
namespace {

Stencil neighbour_sums(const Axis& axis) {
  const Index n = axis.size();
  const Index distinct = n - (axis.repeated_end ? 1 : 0);
  std::vector<Stencil::Entry> entries;
  for (Index i = 0; i < n; ++i) {
    for (const Index j : {i - 1, i + 1}) {
      if (axis.is_periodic() || (j >= 0 && j < n))
        entries.push_back({i, (j + distinct) % distinct, 1});
    }
  }
  return {n, n, std::move(entries)};
}

}  // namespace

bool has_fixed_side(const Grid& grid) {
  return std::ranges::any_of(
      grid.axes, [](const Axis& axis) { return std::ranges::count(axis.sides, Side::fixed) > 0; });
}

Slab mask_edge(const Geometry& geometry) {
  const Slab& states = *geometry.states();
  const Grid& grid = geometry.domain()->grid();
  Slab outside(states.comm(), states.shape());
  for (Index p = 0; p < states.size(); ++p)
    outside.values()[p] = states.values()[p] == static_cast<double>(CellState::outside) ? 1 : 0;
  Slab edge(states.comm(), states.shape());
  for (int a = 0; a < grid.dimension(); ++a) {
    std::vector<Stencil> factors;
    for (const Axis& axis : grid.axes) factors.push_back(Stencil::identity(axis.size()));
    factors[a] = neighbour_sums(grid.axes[a]);
    TensorProduct(states.comm(), factors).apply(outside, edge, Store::add);
  }
  for (Index p = 0; p < edge.size(); ++p)
    edge.values()[p] = edge.values()[p] > 0 && geometry.is_active(p) ? 1 : 0;
  return edge;
}

}  // namespace divfree
