// The extension divfree._core. The package's Python code is its only caller.

#include <algorithm>
#include <exception>
#include <string>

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
  } catch (const Interrupted&) {
    PyErr_SetNone(PyExc_KeyboardInterrupt);
  }
}

/// Spells an option as a keyword, as in `solver_tol`, balance=True or scheme="box".
std::string spell_as_keyword(const Option& option) {
  if (option.name == Option::petsc) {
    return option.value.empty()
               ? "the environment variable PETSC_OPTIONS"
               : fmt::format("PETSC_OPTIONS={:?} in the environment", option.value);
  }
  // Python reads no files, so it takes a mesh as arrays, and a signed distance as a keyword.
  if (option.name == "mesh") return "a mesh";
  if (option.name == "solid" && option.value.ends_with("<0")) return "`solid_distance`";
  std::string keyword = option.name;
  std::ranges::replace(keyword, '-', '_');
  if (option.value.empty()) return fmt::format("`{}`", keyword);
  return option.value == "true" ? keyword + "=True" : fmt::format("{}={:?}", keyword, option.value);
}

void bind(nb::module_& module) {
  spell_options_with(spell_as_keyword, {"dry-run", "each", "field", "frames"});
  restore_allocator();
  nb::register_exception_translator(translate);
  // Objects that a framework's cache still holds at exit are no fault.
  nb::set_leak_warnings(false);
  module.attr("__version__") = version();
  module.def("parse_numbers", [](const std::string& text, const std::string& keyword) {
    return parse_numbers(text, Option{keyword}.spelt());
  });
  bind_geometry(module);
  bind_metadata(module);
  bind_survey(module);
  bind_factors(module);
  bind_projection(module);
  bind_potentials(module);
  bind_mass_check(module);
  bind_mass_repair(module);
  bind_air(module);
  bind_values(module);
  bind_equations(module);
  bind_orbits(module);
  bind_hosting(module);
}

}  // namespace
}  // namespace divfree::python

NB_MODULE(_core, module) { divfree::python::bind(module); }  // NOLINT: nanobind's signature
