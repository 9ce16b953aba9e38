// check_pde, and the names and differences that the layer Residual shares with it.

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "array_transfer.hpp"
#include "axis_matrices.hpp"
#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/check/pde/assessment.hpp"
#include "divfree/check/pde/frame_meter.hpp"

namespace divfree::python {
namespace {

/// A field's arrays in the user's order. Each has the precision of its type, or none for integers.
struct TypedField {
  Inputs arrays;
  std::vector<std::optional<double>> precisions;

  [[nodiscard]] std::vector<pde::Rounding> roundings() const {
    std::vector<pde::Rounding> result;
    for (const std::optional<double>& precision : precisions)
      result.push_back(precision ? pde::Rounding{*precision} : pde::Rounding::of_integers(1));
    return result;
  }
  /// `shapes` has the shape in memory of each array.
  [[nodiscard]] Field read(const ArrayTransfer& transfer, Frame frame,
                           const std::vector<Shape>& shapes) const {
    Field field;
    for (std::size_t c = 0; c < arrays.size(); ++c)
      field.push_back(std::move(transfer.read(Inputs{arrays[c]}, frame, {shapes[c]})[0]));
    return field;
  }
};

std::vector<const Slab*> borrowed(const Field& field) {
  std::vector<const Slab*> slabs;
  for (const Slab& slab : field) slabs.push_back(&slab);
  return slabs;
}

/// The shapes of so many arrays: the components in the user's order, and then the forcings.
std::vector<Shape> shapes_of(const ResolvedGeometry& geometry, std::size_t arrays) {
  std::vector<Shape> shapes(arrays, geometry.scalar_shape());
  for (int c = 0; geometry.grid.location == Location::faces && c < geometry.dimension; ++c)
    shapes[c] = geometry.grid.component_shape(geometry.xyz_order()[c]);
  return shapes;
}

struct Check {
  std::vector<std::string> components, equations, notes;
  /// The name of each frame that was checked, by sample and then by time.
  std::vector<std::string> frame_names;
  pde::Assessment assessment;
};

/// `u` has the forcings after its components. `times` is empty if they are unknown. `selection`
/// picks frames, as in "5:".
Check check_pde(const Geometry& geometry, const pde::ProblemSpec& spec, const TypedField& u,
                const TypedField& reference, const std::vector<std::string>& component_names,
                std::vector<double> times, const std::string& selection,
                double coordinate_precision, double time_precision) {
  const auto samples = static_cast<Index>(u.arrays.at(0).shape(0));
  const pde::FieldOutline outline{.component_names = component_names,
                                  .time_count = static_cast<Index>(u.arrays[0].shape(1)),
                                  .times_known = !times.empty()};
  while (std::ssize(times) < outline.time_count) times.push_back(static_cast<double>(times.size()));
  const Range selected = parse_range(selection, outline.time_count, Option{"frames"}.spelt());
  const pde::Problem problem(spec, geometry.resolved(), outline);
  problem.require_start(selected.begin);
  problem.require_checkable(geometry.resolved(), outline);

  const pde::Storage storage{u.roundings(), reference.roundings(), coordinate_precision,
                             time_precision};
  const ArrayTransfer transfer(geometry);
  const std::vector<Shape> shapes = shapes_of(geometry.resolved(), u.arrays.size());
  pde::FrameMeter meter(problem, geometry);
  Check check{.components = problem.words.labels, .notes = problem.notes()};
  std::vector<pde::MeasuredFrame> measured;
  for (Index sample = 0; sample < samples; ++sample) {
    // The window holds the frames that the stencils in time need, so each is read once.
    std::map<Index, Field> window;
    const pde::Series series{times, [&](Index t) {
                               if (!window.contains(t))
                                 window[t] = u.read(transfer, {sample, t}, shapes);
                               return pde::FrameValues{borrowed(window.at(t))};
                             }};
    for (Index t = selected.begin; t < selected.end; ++t) {
      const Range needed = pde::history_range(t, outline.time_count, problem.time_order);
      window.erase(window.begin(), window.lower_bound(needed.begin));
      const Field data = reference.read(transfer, {sample, t}, shapes);
      measured.push_back({.sample = sample,
                          .duration = times.back() - times.front(),
                          .figures = meter.measure(series, t, borrowed(data), storage).figures});
      check.frame_names.push_back(frame_name(u.arrays[0], {sample, t}));
    }
  }
  check.assessment = pde::assess(problem, measured, storage.precision(),
                                 [&](std::size_t frame) { return check.frame_names[frame]; });
  for (const pde::Statement& equation : problem.equations)
    check.equations.push_back(equation.text());
  check.notes.insert(check.notes.end(), check.assessment.notes.begin(),
                     check.assessment.notes.end());
  return check;
}

/// The matrices that take an unknown from its component, by the letter of their axis.
AxisMatrices derivative_matrices(const Geometry& geometry, const pde::Unknown& unknown,
                                 const std::vector<double>& times) {
  pde::require_derivative(unknown, geometry.resolved(), std::max<Index>(1, std::ssize(times)));
  AxisMatrices matrices;
  for (const Axis& axis : geometry.resolved().grid.axes) {
    if (const int order = unknown.space.at(axis.direction()); order > 0)
      matrices[{axis.letter()}] = entries_of(derivative_matrix(axis, order));
  }
  if (unknown.time > 0)
    matrices["t"] = entries_of(derivative_matrix(Axis::from_points(0, times), unknown.time));
  return matrices;
}

/// The coordinates at which an equation is evaluated along each axis.
std::map<std::string, std::vector<double>> equation_coordinates(const Geometry& geometry) {
  if (geometry.resolved().grid.location == Location::faces) {
    refuse(
        "values on faces give the terms of an equation at different places. Interpolate them to "
        "the "
        "centres");
  }
  std::map<std::string, std::vector<double>> coordinates;
  for (const Axis& axis : geometry.resolved().grid.axes)
    coordinates[{axis.letter()}] = axis.points();
  return coordinates;
}

/// The letters of the axes along which an unknown is differentiated.
std::string letters_of(const pde::Unknown& unknown) {
  std::string letters(unknown.time, 't');
  for (int d = 0; d < 3; ++d) letters.append(unknown.space.at(d), static_cast<char>('x' + d));
  return letters;
}

template <class Judged>
std::string verdict_of(const Judged& judged) {
  return std::string(name(judged.verdict));
}

void bind_results(nb::module_& module) {
  using pde::Assessment;
  using pde::Outcome;
  nb::class_<Outcome>(module, "PdeOutcome")
      .def_prop_ro("verdict", verdict_of<Outcome>)
      .def_ro("worst_frame", &Outcome::worst_frame)
      .def_ro("values", &Outcome::values)
      .def_ro("floors", &Outcome::floors)
      .def_ro("rms", &Outcome::rms)
      .def_ro("largest", &Outcome::largest);
  nb::class_<Assessment>(module, "PdeAssessment")
      .def_prop_ro("verdict", verdict_of<Assessment>)
      .def_ro("equations", &Assessment::equations)
      .def_ro("residual", &Assessment::residual)
      .def_ro("conditions", &Assessment::conditions)
      .def_ro("amplitudes", &Assessment::amplitudes)
      .def_ro("tolerance", &Assessment::tolerance)
      .def_ro("coverage", &Assessment::coverage)
      .def_ro("is_trivial", &Assessment::is_trivial);
  nb::class_<Check>(module, "PdeCheck")
      .def_ro("components", &Check::components)
      .def_ro("equations", &Check::equations)
      .def_ro("notes", &Check::notes)
      .def_ro("frame_names", &Check::frame_names)
      .def_ro("assessment", &Check::assessment);
}

}  // namespace

void bind_equations(nb::module_& module) {
  using pde::ProblemSpec;
  nb::class_<ProblemSpec>(module, "PdeSpec")
      .def(nb::init<>())
      .def_rw("equation", &ProblemSpec::equation)
      .def_rw("initial", &ProblemSpec::initial)
      .def_rw("boundary", &ProblemSpec::boundary)
      .def_rw("neumann", &ProblemSpec::neumann)
      .def_rw("forcings", &ProblemSpec::forcings)
      .def_rw("parameters", &ProblemSpec::parameters)
      .def_rw("has_reference", &ProblemSpec::has_reference)
      .def_rw("tolerance", &ProblemSpec::tolerance, nb::arg().none());
  nb::class_<TypedField>(module, "TypedField")
      .def(nb::init<Inputs, std::vector<std::optional<double>>>());
  bind_results(module);
  module.def("parse_parameters", pde::parse_parameters);
  module.def("check_pde", check_pde, Turn());

  nb::class_<pde::Unknown>(module, "Unknown")
      .def_ro("component", &pde::Unknown::component)
      .def_prop_ro("letters", letters_of);
  nb::class_<pde::Vocabulary>(module, "Vocabulary")
      .def("__init__",
           [](pde::Vocabulary* place, const Geometry& geometry, std::size_t components) {
             new (place)
                 pde::Vocabulary(geometry.resolved(), std::vector<std::string>(components), {});
           })
      .def_ro("labels", &pde::Vocabulary::labels)
      .def("unknown", &pde::Vocabulary::unknown);
  module.def("derivative_matrices", derivative_matrices);
  module.def("equation_coordinates", equation_coordinates);
}

}  // namespace divfree::python
