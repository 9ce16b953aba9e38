#pragma once

#include "divfree/geometry/geometry.hpp"
#include "divfree/operators/sparse_constraint.hpp"

namespace divfree {

// Every function here is collective, and needs a Geometry that still has its mesh.

/// This rank's part of the flux balances on any geometry.
/// @throws Error if the scheme has no meaning there.
[[nodiscard]] Discretisation discretise(const Geometry& geometry, const CorrectionOptions& options);

/// The constraint D v = g on any geometry. A whole box gets the fast one, made of 1-D factors,
/// unless the problem `has_medium`: a density, a weight or a source. All others are a
/// SparseConstraint.
[[nodiscard]] std::shared_ptr<Constraint> make_constraint(const Geometry& geometry,
                                                          const CorrectionOptions& options,
                                                          bool has_medium = false);

}  // namespace divfree
