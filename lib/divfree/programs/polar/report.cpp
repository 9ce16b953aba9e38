#include "divfree/programs/polar/report.hpp"

#include <algorithm>
#include <string>

#include <fmt/format.h>

namespace divfree::polar {
namespace {

template <class Number>
std::vector<double> column(const std::vector<OrbitFigures>& orbits, Number OrbitFigures::*figure) {
  std::vector<double> values;
  for (const OrbitFigures& orbit : orbits) values.push_back(static_cast<double>(orbit.*figure));
  return values;
}

/// Sets the columns that say which trajectory each row is of.
void report_samples(Report& report, const std::vector<FrameRow<OrbitFigures>>& rows,
                    const std::vector<InputField>& inputs, bool names_groups) {
  std::vector<std::string> groups;
  std::vector<Index> samples;
  for (const FrameId& id : rows) {
    groups.push_back(inputs[id.input_index].spec.scope.group);
    samples.push_back(id.frame.sample);
  }
  if (names_groups) report.set("samples.group", groups);
  report.set("samples.sample", samples);
}

void report_constants(Report& report, const std::vector<OrbitFigures>& orbits,
                      bool is_momentum_given) {
  std::vector<std::vector<double>> normals;
  for (const OrbitFigures& orbit : orbits)
    normals.emplace_back(orbit.normal.begin(), orbit.normal.end());
  report.set("samples.normal", normals);
  report.set("samples.phi0", column(orbits, &OrbitFigures::phi0));
  const std::vector<double> momenta = column(orbits, &OrbitFigures::angular_momentum);
  report.set("samples.angular_momentum", momenta);
  const auto [least, most] = std::ranges::minmax(momenta);
  report.set("angular_momentum.min", least);
  report.set("angular_momentum.max", most);
  report.set("angular_momentum.source",
             std::string(is_momentum_given ? "--angular-momentum" : "estimated"));
  report.line("L0", fmt::format("{{angular_momentum.min:+}}{}  [{{angular_momentum.source}}]",
                                least == most ? "" : " to {angular_momentum.max:+}"));
}

}  // namespace

void report_settings(Report& report, const PolarOptions& options) {
  report.say("Keep", "keep", options.keep);
  report.set("particle_mass", options.mass);
  report.line("Mass", "{particle_mass:+}");
}

void report_orbits(Report& report, const std::vector<FrameRow<OrbitFigures>>& rows,
                   const std::vector<InputField>& inputs, const PolarOptions& options) {
  using F = OrbitFigures;
  std::vector<OrbitFigures> orbits;
  for (const auto& row : rows) orbits.push_back(row.figures);
  const OrbitFigures worst = worst_of(orbits);
  const bool has_positions = options.radius.empty();
  const auto set_figure = [&](const std::string& key, auto figure) {
    report.set("samples." + key, column(orbits, figure));
    report.set(key, static_cast<double>(worst.*figure));
  };
  // Radii have no motion of their own to compare with.
  const auto compare = [&](const std::string& label, const std::string& key, double F::*before,
                           double F::*after) {
    if (has_positions) set_figure(key + ".before", before);
    set_figure(key + ".after", after);
    report.line(label,
                (has_positions ? "{" + key + ".before} before, {" : "{") + key + ".after} after");
  };
  report_samples(report, rows, inputs, !options.common.each.empty());
  report_constants(report, orbits, !options.angular_momentum.empty());
  compare("L drift", "drift", &F::drift_before, &F::drift_after);
  if (options.mu)
    compare("E drift", "energy_drift", &F::energy_drift_before, &F::energy_drift_after);
  if (has_positions) {
    set_figure("change", &F::change);
    report.line("Change", "at most {change:%} of the largest radius");
    set_figure("out_of_plane", &F::out_of_plane);
    if (worst.out_of_plane > 0)
      report.line("Plane", "the input leaves it by at most {out_of_plane} of its radius");
  }
  set_figure("extrapolated", &F::extrapolated);
  set_figure("gaps", &F::gaps);
  set_figure("unresolved_steps", &F::unresolved_steps);
  set_figure("largest_turn", &F::largest_turn);
  for (const std::string& note : orbit_notes(worst)) report.note(note);
}

}  // namespace divfree::polar
