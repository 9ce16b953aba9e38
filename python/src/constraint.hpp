#pragma once

#include "divfree/operators/grid_constraint.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "geometry.hpp"

namespace divfree::python {

inline std::shared_ptr<SparseConstraint> sparse_constraint(const Geometry& geometry,
                                                           const CorrectionOptions& correction) {
  GridObstacles obstacles(geometry.states.get());
  obstacles.distance = geometry.distance.get();
  obstacles.walls = geometry.walls;
  return std::make_shared<SparseConstraint>(
      geometry.mesh ? discretise(Comm::self(), *geometry.mesh, correction)
                    : discretise(*geometry.domain, geometry.scheme, obstacles, correction));
}

inline std::shared_ptr<Constraint> make_constraint(
    const Geometry& geometry, const CorrectionOptions& correction = by_volumes) {
  if (geometry.mesh || geometry.states) return sparse_constraint(geometry, correction);
  return std::make_shared<GridConstraint>(*geometry.domain, geometry.scheme, correction);
}

}  // namespace divfree::python
