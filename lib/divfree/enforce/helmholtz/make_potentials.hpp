#pragma once

#include "divfree/geometry/geometry.hpp"
#include "divfree/operators/potentials.hpp"

namespace divfree {

/// The curl and the gradient whose results lie on this geometry. They ignore its obstacles. A mesh
/// must have its values on the cells. Collective.
[[nodiscard]] Potentials make_potentials(const Geometry& field);

}  // namespace divfree
