// Orbits of constant angular momentum, and what a layer needs to differentiate the nearest one.

#include "divfree/base/names.hpp"
#include "divfree/check/differences.hpp"
#include "divfree/check/orbit_figures.hpp"
#include "divfree/enforce/orbits/orbit.hpp"
#include "geometry.hpp"

namespace divfree::python {
namespace {

/// If `dimension` is 1, the points are radii.
Orbit find_orbit(const std::vector<double>& times, const std::vector<Point>& points, int dimension,
                 const std::string& keep, double mass, std::optional<double> angular_momentum,
                 std::optional<double> phi0, double precision) {
  const PolarSettings settings{
      parse_name<Keep>(keep, keep_names, "choice for " + Option{"keep"}.spelt()), mass,
      angular_momentum, phi0, precision};
  if (dimension > 1) return orbit_from_positions(times, points, dimension, settings);
  std::vector<double> radii;
  for (const Point& point : points) radii.push_back(point[0]);
  return orbit_from_radii(times, radii, settings);
}

/// The quadrature rule of each step. If `is_for_fit`, they are the rules of the nearest orbit, with
/// gaps that end at the given points. Otherwise they are those of an orbit that keeps its radii.
std::vector<IntervalRule> interval_rules(const std::vector<double>& times, bool is_for_fit,
                                         const std::vector<Index>& ends) {
  Gaps gaps;
  for (const Index end : ends) gaps.push_back({end, 0});
  if (is_for_fit) return OrbitFit::rules(times, gaps);
  std::vector<IntervalRule> rules;
  for (Index i = 0; i + 1 < std::ssize(times); ++i) rules.emplace_back(times, i, INFINITY);
  return rules;
}

/// The first point after each step that the integral, or else the radial velocity, does not cross.
std::vector<Index> gap_ends(const Orbit& orbit, bool is_for_slopes) {
  std::vector<Index> ends;
  for (const Gap& gap : orbit.fit ? orbit.fit->gaps() : orbit.gaps) {
    if (gap.splits_slopes || !is_for_slopes) ends.push_back(gap.end);
  }
  return ends;
}

}  // namespace

void bind_orbits(nb::module_& module) {
  module.def("difference_weights", [](const std::vector<double>& places, int order) {
    return difference_weights(places, order);
  });
  nb::class_<IntervalRule>(module, "IntervalRule")
      .def_ro("first", &IntervalRule::first)
      .def_ro("size", &IntervalRule::size)
      .def_ro("weights", &IntervalRule::weights)
      .def_ro("basis", &IntervalRule::basis);
  module.def("interval_rules", interval_rules);
  module.def("has_long_step",
             [](const std::vector<double>& times) { return has_long_step(times); });
  nb::class_<OrbitFit::Jacobian>(module, "OrbitJacobian")
      .def(
          "solve",
          [](const OrbitFit::Jacobian& jacobian, std::vector<double> values) {
            jacobian.solve(values);
            return values;
          },
          Turn());
  nb::class_<Orbit>(module, "Orbit")
      .def_prop_ro("positions", [](const Orbit& orbit) { return orbit.motion.positions; })
      .def_prop_ro("velocities", [](const Orbit& orbit) { return orbit.motion.velocities; })
      .def_ro("angular_momentum", &Orbit::angular_momentum)
      .def_ro("phi0", &Orbit::phi0)
      .def_prop_ro("axes",
                   [](const Orbit& orbit) {
                     const auto& [first, second, normal] = orbit.plane;
                     return std::array{first, second, normal, OrbitPlane::reference_axis(normal)};
                   })
      .def_prop_ro("gap_ends", [](const Orbit& orbit) { return gap_ends(orbit, false); })
      .def_prop_ro("slope_gap_ends", [](const Orbit& orbit) { return gap_ends(orbit, true); })
      .def_prop_ro("unit", [](const Orbit& orbit) { return orbit.fit.value().unit(); })
      .def_prop_ro("unknowns", [](const Orbit& orbit) { return orbit.fit.value().unknowns(); })
      .def(
          "jacobian", [](const Orbit& orbit) { return orbit.fit.value().jacobian(); }, Turn());
  nb::class_<OrbitFigures>(module, "OrbitFigures")
      .def_ro("normal", &OrbitFigures::normal)
      .def_ro("drift_before", &OrbitFigures::drift_before)
      .def_ro("drift_after", &OrbitFigures::drift_after)
      .def_ro("energy_drift_before", &OrbitFigures::energy_drift_before)
      .def_ro("energy_drift_after", &OrbitFigures::energy_drift_after)
      .def_ro("change", &OrbitFigures::change)
      .def_ro("out_of_plane", &OrbitFigures::out_of_plane)
      .def_ro("extrapolated", &OrbitFigures::extrapolated)
      .def_ro("largest_turn", &OrbitFigures::largest_turn)
      .def_ro("gaps", &OrbitFigures::gaps)
      .def_ro("unresolved_steps", &OrbitFigures::unresolved_steps);
  module.def(
      "measure_orbit",
      [](const std::vector<double>& times, const std::vector<Point>& original, const Orbit& orbit,
         double mass,
         std::optional<double> mu) { return measure_orbit(times, original, orbit, mass, mu); },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), Turn());
  module.def("orbit_notes",
             [](const std::vector<OrbitFigures>& orbits) { return orbit_notes(worst_of(orbits)); });
  module.def("orbit", find_orbit, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg().none(), nb::arg(), Turn());
}

}  // namespace divfree::python
