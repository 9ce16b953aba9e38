#include "divfree/operators/make_constraint.hpp"

#include "divfree/operators/grid/grid_constraint.hpp"
#include "divfree/operators/sparse_constraint.hpp"

namespace divfree {

Discretisation discretise(const Geometry& geometry, const CorrectionOptions& options) {
  if (const Domain* domain = geometry.domain())
    return discretise(*domain, geometry.scheme(), geometry.obstacles(), options);
  return discretise(geometry.comm(), *geometry.mesh(), options);
}

std::shared_ptr<Constraint> make_constraint(const Geometry& geometry,
                                            const CorrectionOptions& options, bool has_medium) {
  if (geometry.resolved().is_whole_box() && !has_medium)
    return std::make_shared<GridConstraint>(*geometry.domain(), geometry.scheme(), options);
  return std::make_shared<SparseConstraint>(discretise(geometry, options));
}

}  // namespace divfree
