#include "divfree/operators/make_constraint.hpp"

#include <algorithm>

#include "divfree/geometry/sphere.hpp"
#include "divfree/operators/grid/grid_constraint.hpp"
#include "divfree/operators/grid/latitude_axis.hpp"
#include "divfree/operators/sparse_constraint.hpp"

namespace divfree {
namespace {

CorrectionOptions options_on(const Geometry& geometry, CorrectionOptions options) {
  options.norm = norm_on(geometry.resolved().metric(), options.norm);
  return options;
}

/// Whether tensor products, with Poles at most, describe a grid.
bool is_separable(const Grid& grid) {
  return !has_pole_row(grid) || std::ranges::any_of(grid.axes, has_fourier_modes);
}

}  // namespace

Discretisation discretise(const Geometry& geometry, const CorrectionOptions& options) {
  if (const Domain* domain = geometry.domain())
    return discretise(*domain, geometry.scheme(), geometry.obstacles(),
                      options_on(geometry, options));
  return discretise(geometry.comm(), *geometry.mesh(), options);
}

std::shared_ptr<Constraint> make_constraint(const Geometry& geometry,
                                            const CorrectionOptions& options, bool has_medium) {
  if (geometry.resolved().is_whole_box() && !has_medium && is_separable(geometry.resolved().grid))
    return std::make_shared<GridConstraint>(*geometry.domain(), geometry.scheme(),
                                            options_on(geometry, options));
  return std::make_shared<SparseConstraint>(discretise(geometry, options));
}

}  // namespace divfree
