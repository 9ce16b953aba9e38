// The extension divfree._core. The package's Python code is its only caller.

#include <nanobind/stl/map.h>
#include <nanobind/stl/string_view.h>

#include "divfree/base/option_text.hpp"
#include "divfree/base/session.hpp"
#include "geometry.hpp"

namespace divfree::python {
namespace {

void translate(const std::exception_ptr& fault, void* /*payload*/) {
  try {
    std::rethrow_exception(fault);
  } catch (const Error& error) {
    const char* name = error.code() == ExitCode::bad_input ? "InputError" : "SolverError";
    const nb::object type = nb::module_::import_("divfree._errors").attr(name);
    PyErr_SetString(type.ptr(), error.what());
  }
}

/// An option as a keyword: `solver_tol`, balance=True or scheme="box".
std::string spell_as_keyword(const Option& option) {
  if (option.name == Option::petsc) {
    return option.value.empty()
               ? "the environment variable PETSC_OPTIONS"
               : fmt::format("PETSC_OPTIONS={:?} in the environment", option.value);
  }
  std::string keyword = option.name;
  std::ranges::replace(keyword, '-', '_');
  if (option.value.empty()) return fmt::format("`{}`", keyword);
  return option.value == "true" ? keyword + "=True" : fmt::format("{}={:?}", keyword, option.value);
}

void bind(nb::module_& module) {
  spell_options_with(spell_as_keyword, {"dry-run", "frames", "shape"});
  restore_allocator();
  nb::register_exception_translator(translate);
  // Objects that a framework's cache still holds at exit are no fault.
  nb::set_leak_warnings(false);
  module.attr("__version__") = version();
  module.def("parse_assignments", parse_assignments);
  module.def("parse_numbers", [](const std::string& text, std::string_view option) {
    return parse_numbers(text, option);
  });
  bind_geometry(module);
  bind_projection(module);
  bind_potentials(module);
  bind_mass_check(module);
  bind_mass_repair(module);
  bind_values(module);
  bind_equations(module);
  bind_orbits(module);
}

}  // namespace
}  // namespace divfree::python

NB_MODULE(_core, module) { divfree::python::bind(module); }  // NOLINT: nanobind's signature
