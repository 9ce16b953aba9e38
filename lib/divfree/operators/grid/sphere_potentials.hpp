#pragma once

#include "divfree/operators/potentials.hpp"

namespace divfree {

/// The potentials of a grid on a sphere. The curl has the sign of meteorology: it is k × ∇ψ, with
/// u = −∂ψ/∂y. A pole is no boundary, so ψ is free there. `states` may be null. Collective.
/// @throws Error if the grid reaches a pole, unless central differences go round it in equal steps.
[[nodiscard]] Potentials make_sphere_potentials(const Domain& domain, Scheme scheme,
                                                const Slab* states);

/// The same points in a plane, where a degree is the unit of length and a pole is an open side.
[[nodiscard]] Grid flattened(Grid grid);

}  // namespace divfree
