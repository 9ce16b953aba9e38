#pragma once

#include <memory>

#include "divfree/geometry/geometry.hpp"
#include "divfree/operators/constraint.hpp"
#include "divfree/operators/discretisation.hpp"

namespace divfree {

// Every function here is collective, and needs a Geometry that still has its mesh.

/// This rank's part of the flux balances on any geometry.
/// @throws Error if the scheme has no meaning there.
[[nodiscard]] Discretisation discretise(const Geometry& geometry, const CorrectionOptions& options);

/// The constraint D v = g on any geometry. A whole box gets a GridConstraint, which is the faster,
/// unless the problem `has_medium`: a density, a weight or a source. Every other problem gets a
/// SparseConstraint.
[[nodiscard]] std::shared_ptr<Constraint> make_constraint(const Geometry& geometry,
                                                          const CorrectionOptions& options,
                                                          bool has_medium = false);

}  // namespace divfree
