// The core's survey of a few frames. Python picks out the frames that it asks for.

#include "divfree/check/survey.hpp"

#include "geometry.hpp"

namespace divfree::python {
namespace {

struct Findings {
  /// All that the programs would note, and the part of it that contradicts what the user said.
  std::vector<std::string> notes, warnings;
  bool has_repeated_end = false;
};

Field field_of(const Inputs& components) {
  Field u;
  for (const Input& component : components) u.push_back(slab_of(component));
  return u;
}

void add_frame(Survey& survey, const Geometry& geometry, const Inputs& components) {
  survey.add(geometry, field_of(components));
}

/// Also settles the ends of the resolution's geometry. `axes` has the letters of the user's axes.
Findings conclude(const Survey& survey, Resolution& resolution, const GeometrySpec& spec,
                  const std::string& axes) {
  Findings findings;
  ResolvedGeometry& geometry = resolution.geometry;
  const Placement placement = placement_of(spec, resolution.unflattened.has_value());
  if (const auto misreading = survey.diagnose(geometry, placement).find_misreading())
    findings.notes =
        findings.warnings = {describe(*misreading, {.axes = axes, .option_separator = ", "})};
  for (const auto& [axis, end] : survey.decide_ends(geometry))
    findings.has_repeated_end = findings.has_repeated_end || end == Endpoint::repeated;
  for (const SideAdvice& advice : survey.advise_on_sides(geometry)) {
    findings.notes.push_back(advice.text);
    if (advice.is_warning) findings.warnings.push_back(advice.text);
  }
  return findings;
}

void require_zero_third(const Input& third, const Inputs& others, double precision,
                        const std::string& label) {
  if (inspect_third_component(slab_of(third), field_of(others), precision) ==
      ThirdComponent::nonzero)
    refuse_third_component(label, "");
}

void require_no_halo(const Resolution& resolution, const Inputs& components, double precision) {
  HaloSurvey survey(precision);
  survey.add(resolution.geometry.grid, field_of(components));
  survey.require_no_halo(resolution.geometry);
}

}  // namespace

void bind_survey(nb::module_& module) {
  nb::class_<Findings>(module, "Findings")
      .def_ro("notes", &Findings::notes)
      .def_ro("warnings", &Findings::warnings)
      .def_ro("has_repeated_end", &Findings::has_repeated_end);
  nb::class_<Survey>(module, "Survey")
      .def_static("of",
                  [](const Resolution& resolution, FieldKind kind, double precision, Index frames) {
                    const bool is_vector = resolution.is_vector && kind != FieldKind::scalar;
                    return Survey(resolution.geometry, role_of(kind, is_vector), precision, frames);
                  })
      .def("next_frame", &Survey::next_frame)
      .def("add", add_frame, Turn())
      .def("conclude", conclude);
  module.def("require_zero_third", require_zero_third, Turn());
  module.def("require_no_halo", require_no_halo, Turn());
}

}  // namespace divfree::python
