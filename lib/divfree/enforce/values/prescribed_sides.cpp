#include "divfree/enforce/values/prescribed_sides.hpp"

#include <algorithm>
#include <utility>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/rings.hpp"

namespace divfree {
namespace {

/// The matrix that adds up the two neighbours of each point along an axis.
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

bool has_fixed_part(const MeshDomain& mesh) {
  return std::ranges::count(mesh.sides, Side::fixed, &NamedSide::kind) > 0 ||
         std::ranges::count(mesh.node_kinds, Side::fixed) > 0;
}

}  // namespace

bool is_prescribed(const ResolvedGeometry& geometry, const Axis& axis, int end) {
  if (axis.collapsed.at(end)) return false;
  const Side side = axis.sides.at(end);
  const bool has_fixed = geometry.mask_edge == Side::fixed || geometry.has_side(Side::fixed);
  return has_fixed ? side == Side::fixed : side != Side::periodic;
}

bool has_side_for_values(const ResolvedGeometry& geometry) {
  return geometry.mesh || geometry.mask_edge == Side::fixed ||
         std::ranges::any_of(geometry.grid.axes, [&](const Axis& axis) {
           return is_prescribed(geometry, axis, 0) || is_prescribed(geometry, axis, 1);
         });
}

std::optional<Slab> prescribed_mask_edge(const Geometry& geometry) {
  if (geometry.resolved().mask_edge != Side::fixed) return std::nullopt;
  const Slab& states = *geometry.states();
  const Grid& grid = geometry.resolved().grid;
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

std::vector<bool> prescribed_sides(const MeshDomain& mesh) {
  const bool has_fixed = has_fixed_part(mesh);
  std::vector<bool> prescribed;
  for (const NamedSide& side : mesh.sides)
    prescribed.push_back(has_fixed ? side.kind == Side::fixed : !is_axis(side, mesh.mesh.metric));
  return prescribed;
}

std::vector<bool> prescribed_nodes(const MeshDomain& mesh) {
  const bool has_fixed = has_fixed_part(mesh);
  const std::vector<bool> is_side_prescribed = prescribed_sides(mesh);
  std::vector<bool> prescribed;
  for (const Side kind : mesh.node_kinds) prescribed.push_back(kind == Side::fixed);
  for (const BoundaryFace& face : mesh.boundary) {
    if (!is_side_prescribed[face.side]) continue;
    for (const Index node : mesh.corners(face)) {
      // A node that is tagged as a wall stays one, even at the end of a fixed side.
      if (!has_fixed || !is_wall(mesh.node_kinds[node])) prescribed[node] = true;
    }
  }
  return prescribed;
}

}  // namespace divfree
