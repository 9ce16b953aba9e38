#pragma once

#include "divfree/operators/grid_constraint.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "geometry.hpp"

namespace divfree::python {

inline std::shared_ptr<SparseConstraint> sparse_constraint(const Geometry& geometry) {
  return std::make_shared<SparseConstraint>(
      geometry.mesh ? discretise(Comm::self(), *geometry.mesh)
                    : discretise(*geometry.domain, geometry.scheme, geometry.states.get()));
}

inline std::shared_ptr<Constraint> make_constraint(const Geometry& geometry) {
  if (geometry.mesh || geometry.states) return sparse_constraint(geometry);
  return std::make_shared<GridConstraint>(*geometry.domain, geometry.scheme);
}

}  // namespace divfree::python
