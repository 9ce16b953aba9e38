#include "divfree/programs/polar/figures.hpp"

#include <bit>

#include "divfree/enforce/orbits/polar_drift.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree::polar {
namespace {

using Rows = std::vector<Figures>;

std::vector<double> column(const Rows& rows, double Figures::*member) {
  std::vector<double> values;
  for (const Figures& row : rows) values.push_back(row.*member);
  return values;
}

void report_samples(Report& report, const Rows& rows, const Inputs& inputs, bool has_groups) {
  std::vector<std::string> groups;
  std::vector<Index> samples;
  std::vector<std::vector<double>> normals;
  for (const Figures& row : rows) {
    const Track& track = inputs.tracks[static_cast<std::size_t>(row.track)];
    groups.push_back(inputs.cases[track.parts[0]].spec.scope.group);
    samples.push_back(static_cast<Index>(row.sample));
    normals.emplace_back(row.normal.begin(), row.normal.end());
  }
  if (has_groups) report.set("samples.group", groups);
  report.set("samples.sample", samples);
  report.set("samples.normal", normals);
  report.set("samples.phi0", column(rows, &Figures::phi0));
  report.set("samples.angular_momentum", column(rows, &Figures::angular_momentum));
}

void report_momentum(Report& report, const Rows& rows, bool is_given) {
  const auto [least, most] = std::ranges::minmax(column(rows, &Figures::angular_momentum));
  report.set("angular_momentum.min", least);
  report.set("angular_momentum.max", most);
  report.set("angular_momentum.source", std::string(is_given ? "--angular-momentum" : "estimated"));
  report.line("L0", fmt::format("{{angular_momentum.min:+}}{}  [{{angular_momentum.source}}]",
                                least == most ? "" : " to {angular_momentum.max:+}"));
}

}  // namespace

Figures measure(std::span<const double> times, std::span<const Point> original, const Orbit& orbit,
                const PolarOptions& options) {
  using namespace vector3;
  const Point target = orbit.angular_momentum * orbit.plane.normal;
  Figures figures{.angular_momentum = orbit.angular_momentum,
                  .phi0 = orbit.phi0,
                  .normal = orbit.plane.normal,
                  .drift_after = momentum_drift(orbit.motion, options.mass, target),
                  .extrapolated = orbit.extrapolated,
                  .largest_turn = orbit.largest_turn,
                  .gaps = static_cast<double>(orbit.gaps.size())};
  if (options.mu) figures.energy_after = energy_drift(orbit.motion, *options.mu);
  if (original.empty()) return figures;
  const Motion before = differentiate(times, original, orbit.gaps);
  figures.drift_before = momentum_drift(before, options.mass, target);
  if (options.mu) figures.energy_before = energy_drift(before, *options.mu);
  figures.change = largest_change(original, orbit.motion.positions);
  figures.out_of_plane = out_of_plane(original, orbit.plane);
  return figures;
}

Rows gather(const Comm& world, const Rows& own) {
  using Flat = std::array<double, sizeof(Figures) / sizeof(double)>;
  std::vector<double> values;
  for (const Figures& row : own)
    std::ranges::copy(std::bit_cast<Flat>(row), std::back_inserter(values));
  values = world.concatenate(values);
  Rows rows;
  Flat flat{};
  for (auto at = values.begin(); at != values.end(); at += std::ssize(flat)) {
    std::copy_n(at, flat.size(), flat.begin());
    rows.push_back(std::bit_cast<Figures>(flat));
  }
  std::ranges::sort(rows, {}, [](const Figures& row) { return std::pair(row.track, row.sample); });
  return rows;
}

void report_figures(Report& report, const Rows& rows, const Inputs& inputs,
                    const PolarOptions& options) {
  const auto largest = [&](const std::string& key, double Figures::*member) {
    const std::vector<double> values = column(rows, member);
    report.set("samples." + key, values);
    report.set(key, std::ranges::max(values));
    return std::ranges::max(values);
  };
  const bool has_positions = options.radius.empty();
  const auto compare = [&](const std::string& label, const std::string& key,
                           double Figures::*before, double Figures::*after) {
    if (has_positions) largest(key + ".before", before);
    largest(key + ".after", after);
    report.line(label,
                (has_positions ? "{" + key + ".before} before, {" : "{") + key + ".after} after");
  };
  report_samples(report, rows, inputs, !options.common.each.empty());
  report_momentum(report, rows, !options.angular_momentum.empty());
  compare("L drift", "drift", &Figures::drift_before, &Figures::drift_after);
  if (options.mu)
    compare("E drift", "energy_drift", &Figures::energy_before, &Figures::energy_after);
  if (has_positions) {
    largest("change", &Figures::change);
    report.line("Change", "at most {change:%} of the largest radius");
    if (largest("out_of_plane", &Figures::out_of_plane) > 0)
      report.line("Plane", "the input leaves it by at most {out_of_plane} of its radius");
  }
  if (const double part = largest("extrapolated", &Figures::extrapolated); part > 0) {
    report.note(fmt::format(
        "the path ends early for this L0, so up to {:.3g}% of the time is spent on a conic fitted "
        "to its end",
        100 * part));
  }
  if (const double gaps = largest("gaps", &Figures::gaps); gaps > 0) {
    report.note(
        fmt::format("the times have gaps that do not resolve the motion, up to {:g} in a sample. "
                    "The angle is not integrated across them: "
                    "each stretch takes its phase from its own positions",
                    gaps));
  }
  if (const double turn = largest("largest_turn", &Figures::largest_turn); turn > 1) {
    report.note(fmt::format(
        "one step turns by {:.3g} rad, so the angle may be inaccurate. Check the units of time and "
        "L0, or sample more finely",
        turn));
  }
  if (std::ranges::max(column(rows, &Figures::drift_after)) > 1e-13)
    report.note("the motion is so nearly radial that rounding shows in r x v");
}

}  // namespace divfree::polar
