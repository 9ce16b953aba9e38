#include "divfree/base/error.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {
namespace {

using Entries = std::vector<Stencil::Entry>;

bool stores_side(const Axis& axis, int end) {
  return axis.faces != (end == 0 ? Faces::high : Faces::low);
}

/// The stencil that takes the stored faces to all n + 1 faces. A face that is not stored equals the
/// opposite one if the axis wraps, and is otherwise 0.
Stencil all_faces(const Axis& axis) {
  const Index n = axis.size();
  const Index stored = axis.faces == Faces::both ? n + 1 : n;
  const Index first = stores_side(axis, 0) ? 0 : 1;
  Entries entries;
  for (Index k = 0; k < stored; ++k) {
    const Index face = first + k;
    if (axis.is_periodic() && face % n == 0) {
      const double share = axis.faces == Faces::both ? 0.5 : 1;
      entries.insert(entries.end(), {{0, k, share}, {n, k, share}});
    } else {
      entries.push_back({face, k, 1});
    }
  }
  return {n + 1, stored, std::move(entries)};
}

/// A stencil whose row i weights the low face of cell i by `low`, and its high face by `high`.
Stencil across_cells(Index cells, double low, double high) {
  Entries entries;
  for (Index i = 0; i < cells; ++i) entries.insert(entries.end(), {{i, i, low}, {i, i + 1, high}});
  return {cells, cells + 1, std::move(entries)};
}

}  // namespace

/// Each cell's balance is the plain difference of its faces. At an open side whose face is not
/// stored, the last cell has no balance, and that face is extrapolated for display alone.
AxisOperator staggered_operator(const Axis& axis, Location location) {
  if (location != Location::faces) {
    refuse(
        "scheme staggered is for values on faces, and these are at {}. Use {} if "
        "they are on faces, or else another scheme",
        name(location), Option{"location", "faces"});
  }
  const Index n = axis.size();
  Stencil faces = all_faces(axis);
  const Index stored = faces.columns();
  const Stencil mean = across_cells(n, 0.5, 0.5);

  AxisOperator op;
  op.circulant = has_fourier_modes(axis);
  op.normal_repeats = axis.is_periodic() && axis.faces == Faces::both;
  op.has_constant_mode = std::ranges::count(axis.sides, Side::open) == 0;
  for (Index i = 0; i < n; ++i) op.tangential_weights.push_back(axis.width(i));
  op.normal_weights = (mean * faces).transposed() * op.tangential_weights;

  Range balanced{0, n};
  for (const int end : {0, 1}) {
    AxisOperator::End& side = op.ends.at(end);
    side.value = end_entry(n + 1, end) * faces;
    side.holds_normal = stores_side(axis, end) && is_closed(axis.sides.at(end));
    if (stores_side(axis, end) || axis.sides.at(end) != Side::open) continue;
    (end == 0 ? balanced.begin : balanced.end) += end == 0 ? 1 : -1;
    side.value = end_entry(stored, end);
    const Stencil second(1, stored, {{0, end == 0 ? 1 : stored - 2, 1}});
    const Stencil extrapolated = side.value.scaled(2) + second.scaled(-1);
    faces = faces + end_entry(n + 1, end).transposed() * extrapolated;
  }

  std::vector<Index> cells;
  for (Index i = balanced.begin; i < balanced.end; ++i) cells.push_back(i);
  const Stencil keep = Stencil::selection(cells, n);
  op.difference = keep * across_cells(n, -1, 1) * faces;
  op.area = keep * Stencil::diagonal(op.tangential_weights);
  op.row_positions = keep * axis.points();
  op.row_steps = keep * op.tangential_weights;
  op.rows_to_points = keep.transposed();
  op.normal_to_points = mean * faces;
  return op;
}

}  // namespace divfree
