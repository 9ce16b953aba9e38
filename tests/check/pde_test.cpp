// The differences, floors and verdicts of check_pde, against closed forms.

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "divfree/check/pde/assessment.hpp"
#include "divfree/check/pde/frame_meter.hpp"
#include "support/fields.hpp"
#include "support/grids.hpp"
#include "support/meshes.hpp"

namespace divfree::test {
namespace {

using std::numbers::pi;
using Function = std::function<double(const Point&)>;
using Solution = std::function<double(const Point&, double time)>;

Geometry grid_geometry(Location location, const std::vector<Axis>& axes) {
  return {Comm::world(), ResolvedGeometry(Grid{location, axes})};
}

Geometry mesh_geometry(CellType type, Index cells, Location location) {
  const MeshDomain domain = mesh_domain(box_mesh(type, cells, 0.2, 1), location, {});
  return {Comm::world(), ResolvedGeometry(std::make_shared<const MeshDomain>(domain))};
}

/// The value is NaN where it does not count.
Slab sampled(const Geometry& geometry, const Function& function) {
  Slab values(geometry.comm(), geometry.resolved().scalar_shape());
  for (Index p = 0; p < values.size(); ++p)
    values.values()[p] = geometry.is_active(p) ? function(geometry.position(p)) : std::nan("");
  return values;
}

/// The error is infinite if a point that counts has no derivative.
double derivative_error(const Geometry& geometry, const Orders& orders, const Function& function,
                        const Function& derivative) {
  Slab values = sampled(geometry, function);
  make_differences(geometry, {orders})->apply(orders, Differences::Rule::fine, values);
  values.add(-1, sampled(geometry, derivative));
  for (Index p = 0; p < values.size(); ++p) {
    if (!geometry.is_active(p)) values.values()[p] = 0;
  }
  return geometry.comm().max(largest_magnitude(values.values()));
}

/// Returns how many values there are on the sides, and their largest error.
std::pair<double, double> side_error(const Geometry& geometry, const Function& function) {
  const std::vector<SideValue> sides =
      make_differences(geometry, {})->on_sides(sampled(geometry, function));
  std::vector<double> errors;
  for (const SideValue& side : sides) {
    Point place = geometry.position(side.point);
    for (int d = 0; d < 3; ++d) place.at(d) += side.offset.at(d);
    errors.push_back(side.value - function(place));
  }
  return {geometry.comm().sum(static_cast<double>(sides.size())),
          geometry.comm().max(largest_magnitude(errors))};
}

BOOST_AUTO_TEST_SUITE(differences)

// y comes first in memory, and the values lie far from 0.
BOOST_AUTO_TEST_CASE(a_stretched_grid_differentiates_sextics_exactly) {
  const Geometry geometry = grid_geometry(
      Location::nodes,
      {unit_axis(1, 11, Location::nodes, Side::open, Side::open, Spacing::smooth),
       unit_axis(0, 12, Location::nodes, Side::open, Side::open, Spacing::chebyshev)});
  const auto u = [](const Point& x) { return 300 + std::pow(x[0], 6) * std::pow(x[1], 5); };
  BOOST_TEST(derivative_error(geometry, {1, 0, 0}, u,
                              [](const Point& x) { return 6 * std::pow(x[0] * x[1], 5); }) < 1e-9);
  BOOST_TEST(derivative_error(geometry, {1, 2, 0}, u, [](const Point& x) {
               return 120 * std::pow(x[0], 5) * std::pow(x[1], 3);
             }) < 1e-6);
}

BOOST_AUTO_TEST_CASE(a_periodic_axis_converges_at_sixth_order) {
  for (const bool repeats : {false, true}) {
    const auto error = [&](Index steps) {
      Axis axis =
          Axis::uniform(0, steps + (repeats ? 1 : 0), 2 * pi / static_cast<double>(steps), 5);
      axis.sides.fill(Side::periodic);
      axis.repeated_end = repeats;
      return derivative_error(
          grid_geometry(Location::nodes, {axis}), {2, 0, 0},
          [](const Point& x) { return std::sin(x[0]); },
          [](const Point& x) { return -std::sin(x[0]); });
    };
    BOOST_TEST(std::abs(std::log2(error(16) / error(32)) - 6) < 0.1);
  }
}

BOOST_AUTO_TEST_CASE(stencils_turn_one_sided_at_a_mask) {
  ResolvedGeometry resolved(unit_box({21, 9}, Location::nodes, Side::open, Spacing::smooth));
  resolved.mask.emplace();
  Geometry geometry(Comm::world(), resolved);
  Slab mask(Comm::world(), resolved.scalar_shape());
  for (Index p = 0; p < mask.size(); ++p) mask.values()[p] = mask.index_of(p)[0] == 10 ? 0 : 1;
  geometry.use_obstacles(&mask, nullptr);
  BOOST_TEST(derivative_error(
                 geometry, {2, 0, 0}, [](const Point& x) { return std::pow(x[0], 6) + x[1]; },
                 [](const Point& x) { return 30 * std::pow(x[0], 4); }) < 1e-8);
}

BOOST_AUTO_TEST_CASE(the_matrix_of_an_axis_differentiates_sextics_exactly) {
  const Axis axis = unit_axis(0, 13, Location::nodes, Side::open, Side::open, Spacing::chebyshev);
  std::vector<double> u;
  std::vector<double> third;
  for (const double x : axis.points()) {
    u.push_back(std::pow(x, 6));
    third.push_back(120 * std::pow(x, 3));
  }
  BOOST_TEST(largest_difference(derivative_matrix(axis, 3) * u, third) < 1e-7);
}

BOOST_AUTO_TEST_CASE(a_jittered_mesh_differentiates_quintics_exactly) {
  const auto u = [](const Point& x) { return 7 + std::pow(x[0], 3) * x[1] * x[1]; };
  for (const Location location : {Location::nodes, Location::centres}) {
    const Geometry geometry = mesh_geometry(CellType::quadrilateral, 9, location);
    BOOST_TEST(derivative_error(geometry, {1, 1, 0}, u,
                                [](const Point& x) { return 6 * x[0] * x[0] * x[1]; }) < 1e-7);
  }
}

BOOST_AUTO_TEST_CASE(centres_are_extrapolated_to_the_prescribed_sides) {
  const auto u = [](const Point& x) { return 1 + std::pow(x[0], 4) - x[0] * x[1]; };
  Grid grid = unit_box({9, 8}, Location::centres, Side::open, Spacing::smooth);
  const auto [all, error] = side_error(grid_geometry(Location::centres, grid.axes), u);
  BOOST_TEST(all == 2 * (9 + 8));
  BOOST_TEST(error < 1e-11);
  grid.axes[0].sides[1] = Side::fixed;
  BOOST_TEST(side_error(grid_geometry(Location::centres, grid.axes), u).first == 8);

  const auto [faces, mesh_error] =
      side_error(mesh_geometry(CellType::quadrilateral, 9, Location::centres), u);
  BOOST_TEST(faces == 4 * 9);
  BOOST_TEST(mesh_error < 1e-9);
}

BOOST_AUTO_TEST_SUITE_END()

std::vector<double> even_times(int count, double step) {
  std::vector<double> times;
  for (int t = 0; t < count; ++t) times.push_back(t * step);
  return times;
}

pde::Assessment check(const Geometry& geometry, const std::vector<double>& times,
                      const Solution& solution, const pde::ProblemSpec& spec,
                      bool in_float32 = false) {
  const pde::FieldOutline outline{{""}, std::ssize(times), true};
  const pde::Problem problem(spec, geometry.resolved(), outline);
  problem.require_checkable(geometry.resolved(), outline);
  Field frames;
  for (const double time : times) {
    frames.push_back(sampled(geometry, [&](const Point& x) {
      const double value = solution(x, time);
      return in_float32 ? static_cast<float>(value) : value;
    }));
  }
  const pde::Storage storage{.field = {{.precision = in_float32 ? 0x1p-23 : 0x1p-52}}};
  const pde::Series series{times, [&](Index t) { return pde::FrameValues{{&frames[t]}}; }};
  pde::FrameMeter meter(problem, geometry);
  std::vector<pde::MeasuredFrame> measured;
  for (Index t = 0; t < std::ssize(times); ++t) {
    measured.push_back({.duration = times.back() - times.front(),
                        .figures = meter.measure(series, t, {}, storage).figures});
  }
  return pde::assess(problem, measured, storage.precision(),
                     [](std::size_t frame) { return "frame " + std::to_string(frame); });
}

Geometry rod() {
  return grid_geometry(Location::nodes, {unit_axis(0, 40, Location::nodes, Side::open, Side::open,
                                                   Spacing::smooth)});
}

double cooling(const Point& x, double time) {
  return std::exp(-0.1 * pi * pi * time) * std::sin(pi * x[0]);
}

pde::ProblemSpec heat(double alpha) {
  return {.equation = "heat", .parameters = {{"alpha", alpha}}};
}

bool has_note(const pde::Assessment& result, const std::string& part) {
  return std::ranges::any_of(result.notes, [&](const auto& note) { return mentions(note, part); });
}

BOOST_AUTO_TEST_SUITE(equations)

BOOST_AUTO_TEST_CASE(an_exact_solution_stays_under_its_floor) {
  for (const bool in_float32 : {false, true}) {
    const pde::Assessment result =
        check(rod(), even_times(16, 0.1), cooling, heat(0.1), in_float32);
    BOOST_TEST(name(result.verdict) == "pass");
    BOOST_TEST(result.notes.empty());
    for (std::size_t f = 0; f < result.residual.values.size(); ++f) {
      BOOST_TEST(result.residual.values[f] < result.residual.floors[f]);
      BOOST_TEST(result.residual.floors[f] < 0.01);
    }
  }
}

// With α for 0.1, the residual is (α − 0.1) π² u and the terms add up to (α + 0.1) π² u.
BOOST_AUTO_TEST_CASE(a_wrong_coefficient_is_a_violation_of_its_own_size) {
  const pde::Assessment result = check(rod(), even_times(16, 0.1), cooling, heat(0.15));
  BOOST_TEST(name(result.verdict) == "violation");
  BOOST_TEST(std::abs(result.residual.values[result.residual.worst_frame] - 0.2) < 1e-4);
  BOOST_TEST(std::abs(result.residual.largest / (0.05 * pi * pi) - 1) < 0.01);
  pde::ProblemSpec lenient = heat(0.15);
  lenient.tolerance = 0.21;
  BOOST_TEST(name(check(rod(), even_times(16, 0.1), cooling, lenient).verdict) == "pass");
}

BOOST_AUTO_TEST_CASE(a_mesh_tells_a_harmonic_field_from_another) {
  const Geometry geometry = mesh_geometry(CellType::triangle, 9, Location::nodes);
  const auto verdict = [&](double k) {
    const auto u = [k](const Point& x, double) { return std::exp(x[0]) * std::sin(k * x[1]); };
    return name(check(geometry, {0}, u, {.equation = "heat"}).verdict);
  };
  BOOST_TEST(verdict(1) == "pass");
  BOOST_TEST(verdict(1.2) == "violation");
}

BOOST_AUTO_TEST_CASE(conditions_are_judged_beside_the_equation) {
  pde::ProblemSpec spec = heat(0.1);
  spec.initial = "sin(pi*x)";
  spec.boundary = "0.01*t";
  const pde::Assessment result = check(rod(), even_times(16, 0.1), cooling, spec);
  const auto& [initial, boundary, reference, neumann] = result.conditions;
  BOOST_TEST(name(result.verdict) == "violation");
  BOOST_TEST(name(result.residual.verdict) == "pass");
  BOOST_TEST(name(initial.value().verdict) == "pass");
  BOOST_TEST(std::isnan(initial.value().values[1]));
  BOOST_TEST(boundary.value().worst_frame == 15U);
  BOOST_TEST(std::abs(boundary.value().largest - 0.015) < 1e-12);
  BOOST_TEST(!reference.has_value());
}

BOOST_AUTO_TEST_CASE(a_flat_field_needs_a_condition_to_be_judged) {
  const auto flat = [](const Point&, double) { return 0.2; };
  pde::ProblemSpec spec = heat(0.1);
  const pde::Assessment alone = check(rod(), even_times(8, 0.1), flat, spec);
  BOOST_TEST(alone.is_trivial);
  BOOST_TEST(name(alone.verdict) == "cannot judge");
  BOOST_TEST(has_note(alone, "trivial solution"));
  spec.initial = "0.2";
  BOOST_TEST(name(check(rod(), even_times(8, 0.1), flat, spec).verdict) == "pass");
}

BOOST_AUTO_TEST_CASE(frames_that_are_too_far_apart_accuse_nothing) {
  const auto wave = [](const Point& x, double time) { return std::sin(2 * pi * (x[0] - time)); };
  const pde::ProblemSpec spec{.equation = "advection", .parameters = {{"c", 1}}};
  BOOST_TEST(name(check(rod(), even_times(12, 0.02), wave, spec).verdict) == "pass");
  const pde::Assessment aliased = check(rod(), even_times(12, 0.98), wave, spec);
  BOOST_TEST(name(aliased.verdict) == "cannot judge");
  BOOST_TEST(has_note(aliased, "moves further between frames"));
}

BOOST_AUTO_TEST_CASE(a_jump_in_time_does_not_raise_its_own_floor) {
  const auto jumping = [](const Point& x, double time) {
    return cooling(x, time / 5) * (time > 2.55 ? 1.002 : 1);
  };
  const pde::Assessment result = check(rod(), even_times(51, 0.1), jumping, heat(0.02));
  BOOST_TEST(name(result.verdict) == "violation");
  BOOST_TEST(has_note(result, "jumps between frames"));
}

BOOST_AUTO_TEST_CASE(one_value_that_is_not_finite_is_a_violation) {
  const auto broken = [](const Point& x, double time) {
    return x[0] > 0.999 && time == 0.5 ? INFINITY : cooling(x, time);
  };
  const pde::Assessment result = check(rod(), even_times(12, 0.125), broken, heat(0.1));
  BOOST_TEST(name(result.verdict) == "violation");
  BOOST_TEST(has_note(result, "NaN or infinity, first in frame 4"));
}

BOOST_AUTO_TEST_CASE(presets_are_written_in_the_names_of_the_components) {
  const ResolvedGeometry plane(unit_box({8, 8}, Location::nodes, Side::open));
  const pde::Problem problem({.equation = "Continuity"}, plane, {{"rho", "a", "b"}, 5, true});
  BOOST_TEST(problem.equations.at(0).text() == "rho_t + a*rho_x + rho*a_x + b*rho_y + rho*b_y");
  const pde::Unknown wanted{.component = 1, .space = {1, 2, 0}, .time = 1};
  BOOST_TEST((problem.words.unknown("a_ytxy") == wanted));
}

BOOST_AUTO_TEST_CASE(what_has_no_meaning_is_refused) {
  const auto message = [](const Geometry& geometry, const pde::ProblemSpec& spec) {
    return refusal([&] { check(geometry, {0}, cooling, spec); });
  };
  BOOST_TEST(mentions(message(rod(), {.equation = "u_y"}), "along y"));
  BOOST_TEST(mentions(message(rod(), {.equation = "u_t"}), "at least 2 frames"));
  BOOST_TEST(mentions(message(rod(), {.equation = "k*u"}), "k=VALUE"));
  BOOST_TEST(mentions(message(rod(), {.equation = "u", .boundary = "1/(x>2)"}), "not finite"));
  BOOST_TEST(mentions(
      message(mesh_geometry(CellType::triangle, 3, Location::nodes), {.equation = "u_xxy"}),
      "at most 2"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
