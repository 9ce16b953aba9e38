// What is measured and decided around a projection.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/check/projection_summary.hpp"
#include "divfree/check/scheme_comparison.hpp"
#include "divfree/check/spreading_choice.hpp"
#include "divfree/operators/make_constraint.hpp"
#include "support/fields.hpp"
#include "support/grids.hpp"
#include "support/shapes.hpp"

namespace divfree::test {
namespace {

using std::numbers::pi;

bool is_near(double found, double expected, double tolerance = 1e-12) {
  return std::abs(found - expected) <= tolerance * std::abs(expected);
}

double figure(const NamedFigures& figures, const std::string& key) {
  const auto found = std::ranges::find(figures, key, &NamedFigures::value_type::first);
  return found == figures.end() ? NAN : std::get<double>(found->second);
}

bool has_note(const std::vector<std::string>& notes, const std::string& part) {
  return std::ranges::any_of(notes, [&](const std::string& note) { return mentions(note, part); });
}

/// The flow (f, 0).
Field along_x(const Geometry& geometry, const ScalarFormula& speed) {
  return vector_on(geometry, [&](int c, const Point& p) { return c == 0 ? speed(p) : 0; });
}

/// The unit square, with its sides across x of one kind and those across y of another.
Grid channel(Index nx, Index ny, Location location, Side x_sides, Side y_sides,
             Spacing y_spacing = Spacing::uniform) {
  return {location,
          {unit_axis(0, nx, location, x_sides, x_sides),
           unit_axis(1, ny, location, y_sides, y_sides, y_spacing)}};
}

FieldDifference compare(const Geometry& geometry, const Field& field, const Field& base,
                        double scale = 1) {
  return make_comparison(geometry, *make_constraint(geometry, {}))->compare(field, base, scale);
}

Reach reach_of(const Geometry& geometry) {
  return find_reach(geometry, *make_constraint(geometry, {}));
}

/// A vortex, plus some of a gradient of the same norm, on the periodic unit square.
Field vortex_and_gradient(const Geometry& box, double vortex, double gradient) {
  return vector_on(box, [&](int c, const Point& p) {
    const double wave = std::sin(2 * pi * p.at(c)) * std::cos(2 * pi * p.at(1 - c));
    return ((c == 0 ? vortex : -vortex) + gradient) * wave;
  });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(comparison)

BOOST_AUTO_TEST_CASE(one_changed_value_moves_its_four_slopes_and_the_shear_at_its_wall) {
  const Grid grid = channel(6, 7, Location::nodes, Side::open, Side::noslip, Spacing::chebyshev);
  const Geometry geometry = whole_grid(grid, Scheme::central2);
  const Point place{grid.axes[0].points()[3], grid.axes[1].points()[1], 0};
  for (const double unit : {1.0, 1e-170}) {
    const auto shear = [&](const Point& p) { return unit * 5 * p[1]; };
    const Field bumped =
        along_x(geometry, [&](const Point& p) { return shear(p) + (p == place ? unit / 2 : 0); });
    const FieldDifference found = compare(geometry, bumped, along_x(geometry, shear), unit);
    const double below = 1 / grid.axes[1].gap(0);
    const double above = 1 / grid.axes[1].gap(1);
    BOOST_TEST(is_near(found.values.distance, unit / 2));
    BOOST_TEST(is_near(found.largest.value, unit / 2));
    BOOST_TEST((found.largest.place == place));
    BOOST_TEST(is_near(found.gradients.distance,
                       unit / 2 * std::sqrt(2 * 25 + below * below + above * above)));
    BOOST_TEST(is_near(found.gradients.norm, unit * 5 * std::sqrt(6 * 6)));
    BOOST_TEST(is_near(found.shear.distance, unit / 2 * below));
    BOOST_TEST(is_near(found.shear.norm, unit * 5 * std::sqrt(2 * 6)));
  }
}

BOOST_AUTO_TEST_CASE(values_outside_a_mask_are_left_out_and_its_wall_has_shear) {
  const auto is_fluid = [](const Point& p) { return p[1] > 0.25; };
  const Geometry geometry = masked_grid(channel(5, 8, Location::centres, Side::open, Side::open),
                                        Scheme::central2, is_fluid, Side::wall);
  const auto flow = [&](double speed) {
    return along_x(geometry, [&](const Point& p) { return is_fluid(p) ? speed : NAN; });
  };
  const FieldDifference found = compare(geometry, flow(3), flow(2));
  BOOST_TEST(is_near(found.values.distance, std::sqrt(5 * 6)));
  BOOST_TEST(is_near(found.values.relative(), 0.5));
  BOOST_TEST(found.gradients.distance == 0);
  BOOST_TEST(is_near(found.shear.distance, 16 * std::sqrt(5)));  // The wall is 1/16 away.
}

BOOST_AUTO_TEST_CASE(a_mesh_has_the_shear_of_a_linear_profile_on_nodes_and_on_cells) {
  for (const Location location : {Location::nodes, Location::centres}) {
    const Geometry mesh = jittered_mesh(CellType::triangle, 5, location, {{"y-", Side::noslip}});
    const auto profile = [&](double slope) {
      return along_x(mesh, [&](const Point& p) { return slope * p[1]; });
    };
    const FieldDifference found = compare(mesh, profile(5), profile(4));
    BOOST_TEST(is_near(found.shear.distance, std::sqrt(5)));  // One for each face of the wall.
    BOOST_TEST(is_near(found.shear.relative(), 0.25));
    BOOST_TEST(is_near(found.values.relative(), 0.25));
    BOOST_TEST(is_near(found.gradients.relative(), 0.25));
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(independent_divergence)

BOOST_AUTO_TEST_CASE(a_linear_flow_has_its_known_divergence_less_any_source) {
  const std::vector<double> scales{2, 3};
  const auto measure = [&](const Geometry& geometry, double source) {
    const Field u = vector_on(geometry, [](int c, const Point& p) { return (1 + c) * p.at(c); });
    const Field wanted = scalar_on(geometry, [&](const Point& /*p*/) { return source; });
    return make_independent_divergence(geometry)->measure(u, wanted.data(), scales);
  };
  const Geometry centres =
      whole_grid(channel(10, 8, Location::centres, Side::open, Side::wall), Scheme::central2);
  const Geometry faces =
      whole_grid(channel(10, 8, Location::faces, Side::open, Side::wall), Scheme::staggered);
  const Geometry mesh = jittered_mesh(CellType::quadrilateral, 5, Location::nodes);
  for (const Geometry* grid : {&centres, &faces})
    BOOST_TEST(is_near(measure(*grid, 0), 3.0 / (2 * 10 + 3 * 8), 1e-10));
  for (const Geometry* geometry : {&centres, &faces, &mesh}) {
    BOOST_TEST(measure(*geometry, 3) < 1e-14);
    BOOST_TEST(is_near(measure(*geometry, 2), measure(*geometry, 0) / 3, 1e-10));
  }
  BOOST_TEST(measure(mesh, 0) > 0.01);
}

BOOST_AUTO_TEST_CASE(a_zigzag_that_central_differences_miss_is_seen_and_noted) {
  const Geometry box =
      whole_grid(unit_box({8, 8}, Location::nodes, Side::periodic), Scheme::central2);
  const Field zigzag = along_x(box, [](const Point& p) { return std::cos(8 * pi * p[0]); });
  CheckedProjector projector(box, {}, false, {});
  projector.prepare(nullptr, nullptr);
  Field result = copy_of(zigzag);
  const ProjectionFigures figures =
      ProjectionMeter(box, projector).project({zigzag}, nullptr, result);
  BOOST_TEST(figures.divergence_before.value < 1e-14);
  BOOST_TEST(is_near(figures.independent_after, 2));
  BOOST_TEST(has_note(summarise({&figures, 1}, {}).notes, "box still sees"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(spreading_choice)

BOOST_AUTO_TEST_CASE(a_smooth_mismatch_is_spread_and_garbage_on_the_wall_is_not) {
  const auto check = [](const Geometry& geometry) {
    const auto parabola = [](const Point& p) { return 4 * p[1] * (1 - p[1]); };
    const Field offset = along_x(geometry, [&](const Point& p) { return parabola(p) + 0.05; });
    const Field garbage = along_x(geometry, [&](const Point& p) {
      return p[1] == 0 || p[1] == 1 ? 2 + std::sin(40 * p[0]) : parabola(p);
    });
    const auto choose = [&](const std::vector<const Field*>& frames) {
      return choose_spreading(geometry, Norm::points, std::ssize(frames),
                              [&](Index k, MismatchSurvey& survey) { survey.add(*frames[k], {}); });
    };
    BOOST_TEST(spreading_matters(geometry.resolved(), Norm::points));
    BOOST_TEST(choose({&offset}).sides.name() == "on");
    BOOST_TEST(choose({&garbage}).sides.name() == "off at walls");
    BOOST_TEST(choose({&garbage, &garbage}).notes.empty());
    BOOST_TEST(has_note(choose({&offset, &garbage}).notes, "cannot suit both"));
  };
  check(whole_grid(channel(7, 12, Location::nodes, Side::open, Side::noslip, Spacing::chebyshev),
                   Scheme::central2));
  check(jittered_mesh(CellType::triangle, 10, Location::nodes,
                      {{"y-", Side::noslip}, {"y+", Side::noslip}}));
}

BOOST_AUTO_TEST_CASE(fixed_sides_are_judged_against_their_given_values) {
  const Geometry geometry =
      whole_grid(channel(12, 7, Location::nodes, Side::fixed, Side::open), Scheme::central2);
  const auto truth = [](const Point& p) { return 1 + p[0] * p[1]; };
  const Field given = along_x(geometry, truth);
  const auto choice = [&](const ScalarFormula& error) {
    MismatchSurvey survey(geometry, {});
    survey.add(along_x(geometry, [&](const Point& p) { return truth(p) + error(p); }),
               {.field = &given});
    return survey.sides_to_spread().name();
  };
  BOOST_TEST(choice([](const Point& p) { return 0.1 * (1 - p[0]); }) == "on");
  BOOST_TEST(choice([](const Point& p) { return p[0] == 0 ? 0.1 : 0; }) == "off at fixed sides");
}

BOOST_AUTO_TEST_CASE(four_frames_decide_and_only_where_a_side_spreads) {
  const auto walls = [](Spacing spacing) {
    return whole_grid(channel(6, 8, Location::nodes, Side::open, Side::wall, spacing),
                      Scheme::central2);
  };
  std::vector<Index> picked;
  static_cast<void>(choose_spreading(walls(Spacing::smooth), Norm::points, 10,
                                     [&](Index k, MismatchSurvey&) { picked.push_back(k); }));
  BOOST_TEST(picked == (std::vector<Index>{1, 4, 6, 9}));
  BOOST_TEST(spreading_matters(walls(Spacing::smooth).resolved(), Norm::points));
  BOOST_TEST(!spreading_matters(walls(Spacing::smooth).resolved(), Norm::volume));
  BOOST_TEST(!spreading_matters(walls(Spacing::uniform).resolved(), Norm::points));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(reach)

// A value is reached exactly if a field that is 1 there, and 0 elsewhere, has some balance.
BOOST_AUTO_TEST_CASE(the_unreached_values_are_those_that_change_no_balance) {
  const auto check = [](const Geometry& geometry) {
    const std::shared_ptr<Constraint> constraint = make_constraint(geometry, {});
    const Field counted = counted_values(*constraint);
    const FlatLayout layout(geometry.comm(), constraint->field_shapes());
    Field probe = constraint->make_field();
    Field balance;
    balance.push_back(constraint->make_balance());
    double unreached = 0;
    const Index values = std::ssize(flatten(probe));
    for (Index k = 0; k < values; ++k) {
      for_each_value(probe, [&](Index number, double& value) {
        value = layout.own().begin + number == k ? 1 : 0;
      });
      constraint->divergence().apply(probe, balance[0]);
      if (largest_magnitudes(balance)[0] == 0) unreached += dot(probe, counted);
    }
    const Reach found = find_reach(geometry, *constraint);
    BOOST_TEST(found.counted == dot(counted, counted));
    BOOST_TEST(found.unreached == unreached);
    BOOST_TEST(found.is_enough());
    return unreached;
  };
  Grid lone_faces = unit_box({4, 5}, Location::faces, Side::open);
  lone_faces.axes[0].faces = Faces::low;
  BOOST_TEST(check(whole_grid(lone_faces, Scheme::staggered)) > 0);
  BOOST_TEST(check(masked_grid(unit_box({7, 6}, Location::centres, Side::open), Scheme::central2,
                               [](const Point& p) { return p[0] > 0.2 && p[1] > 0.2; })) > 0);
  check(jittered_mesh(CellType::triangle, 3, Location::centres));
}

BOOST_AUTO_TEST_CASE(a_thin_region_is_refused_and_a_speck_is_excused) {
  const Grid grid = unit_box({12, 12}, Location::centres, Side::open);
  const auto with_island = [&](double length) {
    return masked_grid(grid, Scheme::central2, [&](const Point& p) {
      return p[1] < 0.5 || (std::abs(p[1] - 0.8) < 0.04 && p[0] < length);
    });
  };
  const Reach speck = reach_of(with_island(0.25));
  BOOST_TEST(speck.regions == 1);
  BOOST_TEST(speck.is_enough());

  const Geometry strip = with_island(1);
  BOOST_TEST(reach_of(strip).unchecked_region.value == 12);
  BOOST_TEST(is_near(reach_of(strip).unchecked_region.place[1], 9.5 / 12));
  CheckedProjector projector(strip, {}, false, {});
  BOOST_TEST(mentions(refusal([&] { projector.prepare(nullptr, nullptr); }),
                      "no balance reaches the region of 12 points"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(projection_figures)

BOOST_AUTO_TEST_CASE(the_change_and_the_errors_are_those_of_the_removed_gradient) {
  const Geometry box =
      whole_grid(unit_box({12, 12}, Location::nodes, Side::periodic), Scheme::spectral);
  CheckedProjector projector(box, {}, false, {});
  projector.prepare(nullptr, nullptr);
  ProjectionMeter meter(box, projector);
  const Field truth = vortex_and_gradient(box, 4, 0);
  Field result = copy_of(truth);
  const std::vector frames{meter.project({vortex_and_gradient(box, 4, 0.1)}, nullptr, result),
                           meter.project({vortex_and_gradient(box, 4, 3)}, &truth, result)};
  BOOST_TEST(largest_difference(result, truth) < 1e-13);

  const ProjectionSummary summary = summarise(frames, {.has_reference = true});
  BOOST_TEST(summary.worst_change == 1);
  BOOST_TEST(is_near(figure(summary.figures, "worst.change.value"), 3.0 / 5));
  BOOST_TEST(is_near(figure(summary.figures, "change"), std::sqrt(9.01 / 41.01)));
  BOOST_TEST(is_near(figure(summary.figures, "largest_change"), 3));
  BOOST_TEST(is_near(figure(summary.figures, "error.before"), 3.0 / 4));
  BOOST_TEST(figure(summary.figures, "error.after") < 1e-14);
  BOOST_TEST(figure(summary.figures, "error.reference_moved") < 1e-14);
  BOOST_TEST(std::isnan(figure(summary.figures, "shear_change")));
  BOOST_TEST(has_note(summary.notes, "the change is large"));
  BOOST_TEST(summary.notes_on_errors.size() == 1);
  BOOST_TEST(has_note(summary.notes_on_errors, "1 of 2"));
  BOOST_TEST(summarise(std::span(frames).first(1), {}).notes.empty());

  const Field compressible = vortex_and_gradient(box, 4, 1);
  const ProjectionFigures harmed = meter.project({compressible}, &compressible, result);
  BOOST_TEST(has_note(summarise({&harmed, 1}, {.has_reference = true}).notes_on_errors,
                      "the reference does not obey"));
}

BOOST_AUTO_TEST_CASE(the_divergence_after_is_that_of_the_rounded_result) {
  const Geometry box = whole_grid(unit_box({9, 8}, Location::nodes, Side::open), Scheme::central2);
  CheckedProjector projector(box, {}, false, {});
  projector.prepare(nullptr, nullptr);
  const Field u = noise(projector.constraint().make_field(), 1);
  Field result = copy_of(u);
  const auto to_float = [](Field& field) {
    for_each_value(field,
                   [](Index /*number*/, double& value) { value = static_cast<float>(value); });
    return true;
  };
  const double after = ProjectionMeter(box, projector)
                           .project({u}, nullptr, result, to_float)
                           .divergence_after.value;
  BOOST_TEST(after > 1e-9);
  BOOST_TEST(after < 1e-6);
}

BOOST_AUTO_TEST_CASE(the_outflows_balance_a_source_in_a_dense_fluid) {
  const Geometry mesh =
      jittered_mesh(CellType::triangle, 5, Location::nodes,
                    {{"x-", Side::fixed}, {"y-", Side::wall}, {"y+", Side::wall}});
  const auto constant = [&](double value) {
    return std::move(scalar_on(mesh, [&](const Point& /*p*/) { return value; })[0]);
  };
  CheckedProjector projector(mesh, {}, true, {.expect_source = true});
  const Slab density = constant(2);
  projector.prepare(&density, nullptr);
  const WantedDivergence source = divergence_of_source(mesh, constant(0.5), 1e-7);
  BOOST_TEST(is_near(source.uncertainty, 0.25e-7));
  const Field u = along_x(mesh, [](const Point& p) { return 1 + 3 * p[0]; });
  Field result = copy_of(u);
  const ProjectionFigures figures =
      ProjectionMeter(mesh, projector).project({u, {}, &source}, nullptr, result);
  const SideOutflow& outlet = *std::ranges::find(figures.outflows, "x+", &SideOutflow::side);
  BOOST_TEST(is_near(outlet.before, 2 * 4));
  BOOST_TEST(is_near(outlet.after, 2 * 1 + 0.5, 1e-8));
}

BOOST_AUTO_TEST_CASE(the_scheme_that_made_a_reference_is_named) {
  const ResolvedGeometry grid(unit_box({12, 12}, Location::nodes, Side::periodic),
                              Scheme::spectral);
  // This is the curl of sin(2πx) sin(6πy) by central differences, whose step is 1/12.
  const Field reference = vector_on(Geometry(Comm::world(), grid), [](int c, const Point& p) {
    return c == 0 ? std::sin(pi / 2) * std::sin(2 * pi * p[0]) * std::cos(6 * pi * p[1])
                  : -std::sin(pi / 6) * std::cos(2 * pi * p[0]) * std::sin(6 * pi * p[1]);
  });
  const SchemeComparison found = compare_schemes(Comm::world(), grid, {}, reference, {});
  BOOST_TEST(found.reference_moved.at(Scheme::central2) < 1e-14);
  // The exact wave vector is (1, 3), and the amplitudes are (1, −1/2).
  BOOST_TEST(is_near(found.reference_moved.at(Scheme::spectral), 0.5 / std::sqrt(10 * 1.25)));
  BOOST_TEST(!found.reference_moved.contains(Scheme::staggered));
  BOOST_TEST(has_note(found.notes, "central2"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace divfree::test
