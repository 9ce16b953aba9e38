#pragma once

#include <optional>

#include "divfree/geometry/geometry.hpp"
#include "frames.hpp"

namespace divfree::python {

// Each adds the classes and functions of one source file to the extension.
void bind_geometry(nb::module_& module);
void bind_metadata(nb::module_& module);
void bind_survey(nb::module_& module);
void bind_factors(nb::module_& module);
void bind_projection(nb::module_& module);
void bind_potentials(nb::module_& module);
void bind_mass_check(nb::module_& module);
void bind_mass_repair(nb::module_& module);
void bind_air(nb::module_& module);
void bind_values(nb::module_& module);
void bind_equations(nb::module_& module);
void bind_orbits(nb::module_& module);

}  // namespace divfree::python
