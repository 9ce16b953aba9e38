#include "divfree/solve/method.hpp"

namespace divfree {

Method choose_method(const LaplacianStructure& structure) {
  // With the box's solver, CG needs about 12 √contrast iterations, but no set-up for each medium.
  constexpr double mild_contrast = 10;
  if (structure.is_box) return Method::transforms;
  const bool has_no_matrix = any_spectral(structure.box_axes);
  if (!structure.box_axes.empty() && (has_no_matrix || structure.contrast <= mild_contrast))
    return Method::krylov_and_transforms;
  if (structure.smooth_amplitudes != nullptr) return Method::aggregation;
  if (structure.mesh_dimension == 0) return Method::multigrid;
  // A Cholesky factor stays sparse in 2-D, but not in 3-D.
  return structure.mesh_dimension == 2 ? Method::factorisation : Method::diagonal;
}

int trial_iterations(Method method, const LaplacianStructure& structure, Index unknowns) {
  switch (method) {
    case Method::krylov_and_transforms:
      // The box's solver is slow among thin walls and in porous solids. Multigrid is poor for
      // scheme box, however, so that scheme is given far longer.
      if (any_spectral(structure.box_axes)) return 0;
      return structure.box_axes[0].balances_corners ? 3000 : 80;
    case Method::diagonal:
      // The diagonal preconditioner is slow on long meshes. But on a 3-D mesh an iteration of
      // multigrid costs as much as 17 of its iterations, and multigrid may need 200.
      return 2500;
    case Method::aggregation:
      // It needs 15 to 55, unless a wall cuts very thin cells.
      return 150;
    case Method::multigrid:
      // Multigrid is slow on very thin cells.
      return most_robust_method(unknowns) == Method::factorisation ? 500 : 0;
    default:
      return 0;
  }
}

Method fallback(Method method, const LaplacianStructure& structure) {
  if (method < Method::aggregation && structure.smooth_amplitudes != nullptr)
    return Method::aggregation;
  return method == Method::multigrid ? Method::factorisation : Method::multigrid;
}

Method most_robust_method(Index unknowns) {
  // Beyond this many unknowns, the factor of a 3-D problem takes too much memory.
  constexpr Index largest_factorised = 500000;
  return unknowns <= largest_factorised ? Method::factorisation : Method::multigrid;
}

}  // namespace divfree
