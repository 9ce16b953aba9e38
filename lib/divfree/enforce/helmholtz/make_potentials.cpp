#include "divfree/enforce/helmholtz/make_potentials.hpp"

#include "divfree/enforce/helmholtz/potential_geometry.hpp"
#include "divfree/operators/grid/sphere_potentials.hpp"

namespace divfree {

Potentials make_potentials(const Geometry& field) {
  if (field.resolved().metric().is_sphere())
    return make_sphere_potentials(*field.domain(), field.scheme(), field.states());
  if (const Domain* domain = field.domain()) return make_potentials(*domain, field.scheme());
  return make_potentials(field.comm(), *field.mesh(),
                         potential_arrays(field.resolved()).shape_in_memory());
}

}  // namespace divfree
