#include "divfree/solve/memory_use.hpp"

#include <algorithm>

#include "divfree/operators/grid/schemes/scheme_operators.hpp"
#include "divfree/solve/poisson_solver.hpp"
#include "divfree/solve/transform_solver.hpp"

namespace divfree {

double projection_values_per_point(const ResolvedGeometry& geometry, bool has_medium) {
  // The direct solver stores no matrix, only a few scalar fields such as the balances and λ. With
  // an input and a result in 3-D, that makes the 80 bytes a point that were measured.
  constexpr double direct = 4;
  // An assembled problem also holds D, its transpose, the Laplacian and a preconditioner, which
  // take up to about 900 bytes a point.
  constexpr double assembled = 114;
  const bool is_direct =
      geometry.is_whole_box() && !has_medium && !PoissonSolver::matrix_requested();
  return is_direct ? direct : assembled;
}

double geometry_values_per_point(const ResolvedGeometry& geometry, int ranks) {
  if (!geometry.mesh) return 0;
  // A value brings its cells and faces with it, and most of all on the nodes of tetrahedra. The
  // figures for nodes were measured on a million values.
  const bool on_nodes = geometry.grid.location == Location::nodes;
  const double own = geometry.dimension == 2 ? (on_nodes ? 260 : 60) : (on_nodes ? 330 : 120);
  // While the mesh is divided, every rank holds a few numbers for each node of the whole.
  constexpr double of_whole_mesh = 12;
  return own + of_whole_mesh * ranks;
}

double axis_operator_bytes(const ResolvedGeometry& geometry) {
  constexpr double bytes_per_axis_point = 2700;  // This was measured on grids of 10⁶ × 4 points.
  const Grid& grid = geometry.grid;
  double bytes = 0;
  for (const Axis& axis : grid.axes)
    bytes += bytes_per_axis_point * static_cast<double>(axis.size());
  // If only one axis is long, it is TransformSolver's line axis and needs no basis. Its operator is
  // costly, so it is not built just for this estimate.
  const auto is_long = [](const Axis& axis) { return axis.size() > TransformSolver::short_axis; };
  if (std::ranges::count_if(grid.axes, is_long) < 2) return bytes;
  const Scheme scheme = geometry.scheme.value_or(default_scheme(grid, geometry.has_obstacles()));
  return bytes + TransformSolver::dense_basis_bytes(axis_operators(grid, scheme));
}

}  // namespace divfree
