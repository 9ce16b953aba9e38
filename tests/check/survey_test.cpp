#include "divfree/check/survey.hpp"

#include <cmath>
#include <numbers>
#include <set>

#include <boost/test/unit_test.hpp>

#include "support/fields.hpp"

namespace divfree::test {
namespace {

using std::numbers::pi;

/// Nodes from (100, −3), with the axes in the order y, x.
Grid plane(Index nx, double dx, Index ny, double dy, Side sides = Side::open) {
  Grid grid{Location::nodes, {Axis::uniform(1, ny, dy, -3), Axis::uniform(0, nx, dx, 100)}};
  for (Axis& axis : grid.axes) axis.sides = {sides, sides};
  return grid;
}

/// A flow without divergence whose period is 2π along x and y, by direction.
double eddies(int direction, const Point& p) {
  const double oblique = std::cos(p[0] + 2 * p[1] + 0.3);
  return direction == 0 ? std::sin(p[0] + 1) * std::cos(p[1]) + oblique
                        : -std::cos(p[0] + 1) * std::sin(p[1]) - oblique / 2;
}

/// The formula takes a direction, not the number of a component.
Field sample(const Grid& grid, const Formula& formula, double noise_level = 0, int seed = 1) {
  const Domain domain(Comm::world(), grid);
  Field u = domain.make_field(
      [&](int c, const Point& point) { return formula(grid.axes[c].direction(), point); });
  const Field errors = noise(domain.make_field(), seed);
  for (std::size_t c = 0; c < u.size(); ++c) u[c].add(noise_level, errors[c]);
  return u;
}

Survey survey_of(const ResolvedGeometry& resolved, const Field& u) {
  Survey survey(resolved, FieldRole::flow, 1e-16, 1);
  survey.add(Geometry(Comm::world(), resolved), u);
  return survey;
}

std::optional<Misreading> misreading_of(const Grid& grid, const Field& u,
                                        Placement placement = Placement::steps) {
  const ResolvedGeometry resolved(grid);
  return survey_of(resolved, u).diagnose(resolved, placement).find_misreading();
}

BOOST_AUTO_TEST_SUITE(survey)

BOOST_AUTO_TEST_CASE(repeated_ends_are_told_from_distinct_ones_even_in_noise) {
  // Axis y has 65 points over one period, and so repeats its end. Axis x has 64.
  const Grid grid = plane(64, pi / 32, 65, pi / 32, Side::periodic);
  for (const double noise_level : {0.0, 0.1}) {
    SideSurvey sides(2, 1e-16);
    for (int seed = 0; seed < 4; ++seed)
      sides.add(grid, sample(grid, eddies, noise_level, seed), true);
    BOOST_TEST((sides.ends_repeat(0) && !sides.ends_repeat(1)));
    BOOST_TEST((sides.looks_periodic(1) && !sides.jumps_between_ends(1)));
  }
}

BOOST_AUTO_TEST_CASE(agreeing_ends_mean_what_the_location_says) {
  ResolvedGeometry resolved(plane(16, pi / 8, 17, pi / 8, Side::periodic));
  resolved.undecided_ends = {1, 0};
  const Survey survey = survey_of(resolved, sample(resolved.grid, eddies));
  BOOST_TEST(text_of(survey.decide_ends(resolved)) == "x=distinct,y=repeated");
  BOOST_TEST(resolved.grid.axes[0].repeated_end);
  resolved.grid.location = Location::centres;
  BOOST_TEST(text_of(survey.decide_ends(resolved)) == "x=distinct,y=distinct");
  resolved.location_known = false;
  BOOST_TEST(mentions(refusal([&] { survey.decide_ends(resolved); }), "axis y"));
}

BOOST_AUTO_TEST_CASE(the_flow_through_a_side_is_extrapolated_to_it) {
  // u = x vanishes on the low side, half a cell before the first centre, and is 1 on the high side.
  Grid grid{Location::centres,
            {Axis::from_edges(0, {0, 0.1, 0.3, 0.6, 1}), Axis::uniform(1, 5, 1)}};
  const Field u = sample(grid, [](int d, const Point& p) { return 1e200 * (d == 0 ? p[0] : 1); });
  SideSurvey sides(2, 1e-16);
  sides.add(grid, u, true);
  sides.add(grid, sample(grid, [](int, const Point&) { return NAN; }), true);
  const double mean_square = (0.05 * 0.05 + 0.2 * 0.2 + 0.45 * 0.45 + 0.8 * 0.8) / 4;
  BOOST_TEST(sides.crossing(0, 0) < 1e-14);
  BOOST_TEST(std::abs(sides.crossing(0, 1) - 1 / std::sqrt(mean_square)) < 1e-13);
  BOOST_TEST(std::abs(sides.leak(0, 1) - 1 / std::sqrt(1 + mean_square)) < 1e-13);
  BOOST_TEST(!sides.varies(1));

  grid.axes[0].sides = {Side::open, Side::wall};
  const ResolvedGeometry resolved(grid);
  const std::vector<SideAdvice> advice = survey_of(resolved, u).advise_on_sides(resolved);
  BOOST_TEST_REQUIRE(advice.size() == 2);
  BOOST_TEST((advice[0].is_warning && mentions(advice[0].text, "side x+ at 90%")));
  BOOST_TEST((!advice[1].is_warning && mentions(advice[1].text, "add x-=wall to")));
}

BOOST_AUTO_TEST_CASE(a_run_at_rest_is_searched_further_for_its_ends) {
  ResolvedGeometry resolved(plane(8, pi / 4, 8, pi / 4, Side::periodic));
  resolved.undecided_ends = {0};
  const Geometry geometry(Comm::world(), resolved);
  const auto frames_seen = [&](const Field& u) {
    Survey survey(resolved, FieldRole::scalars, 1e-16, 1000);
    std::set<Index> seen;
    for (; survey.next_frame(); survey.add(geometry, u)) seen.insert(*survey.next_frame());
    return seen;
  };
  BOOST_TEST((frames_seen(sample(resolved.grid, eddies)) ==
              std::set<Index>{0, 125, 250, 375, 500, 625, 750, 999}));
  BOOST_TEST(frames_seen(sample(resolved.grid, [](int, const Point&) { return 0; })).size() == 33);
}

// Every stencil is exact for a linear field, whatever points are sampled or left out.
BOOST_AUTO_TEST_CASE(the_terms_of_a_linear_field_are_those_of_its_matrix) {
  const std::array<Point, 3> matrix{{{1, 2, 3}, {-4, 5, 6}, {7, 8, -3}}};
  std::vector<double> stretched;
  for (int i = 0; i < 30; ++i) stretched.push_back(1e3 + i + 0.02 * i * i);
  const Grid grid{
      Location::nodes,
      {Axis::from_points(0, stretched), Axis::uniform(1, 6, 2), Axis::uniform(2, 40, 1)}};
  TermSurvey terms(3, 8);
  BOOST_TEST(terms.is_silent());
  terms.add(grid, sample(grid, [&](int d, const Point& p) {
              const Point& row = matrix.at(d);
              return p[2] == 20 ? NAN : row[0] * p[0] + row[1] * p[1] + row[2] * p[2];
            }));
  BOOST_TEST(!terms.is_silent());
  for (const auto stencil : {TermSurvey::Stencil::central2, TermSurvey::Stencil::central4}) {
    BOOST_TEST(std::abs(terms.divergence({stencil}) - 3 / std::sqrt(213)) < 1e-10);
    BOOST_TEST(std::abs(terms.imbalance({stencil}) - 3 / std::sqrt(35)) < 1e-10);
    // The terms are −4, 2 · 8 and 3.
    BOOST_TEST(std::abs(terms.imbalance({stencil, {1, 2, 0}, {1, 2, 1}}) - 15 / std::sqrt(281)) <
               1e-10);
  }
}

BOOST_AUTO_TEST_CASE(a_right_reading_is_confirmed_and_noise_proves_nothing) {
  const ResolvedGeometry resolved(plane(40, 0.1, 30, 0.15));
  for (const double noise_level : {0.002, 100.0}) {
    const Survey survey = survey_of(resolved, sample(resolved.grid, eddies, noise_level));
    const Diagnosis diagnosis = survey.diagnose(resolved, Placement::steps);
    BOOST_TEST(!diagnosis.find_misreading());
    BOOST_TEST(diagnosis.confirms_order() == (noise_level < 1));
  }
}

BOOST_AUTO_TEST_CASE(swapped_components_are_told_from_swapped_axes) {
  const Grid grid = plane(40, 0.1, 30, 0.15);
  Field u = sample(grid, eddies, 0.001);
  std::swap(u[0], u[1]);
  const Misreading components = misreading_of(grid, u).value();
  BOOST_TEST_REQUIRE(components.readings.size() == 1);
  BOOST_TEST((std::get<OtherComponents>(components.readings[0]).order == std::vector{1, 0}));
  BOOST_TEST(mentions(describe(components, {}), "with the components reordered as [1, 0], so"));

  // The same values, with each axis under the other's name and step.
  const Grid misnamed{Location::nodes, {Axis::uniform(0, 30, 0.1), Axis::uniform(1, 40, 0.15)}};
  const Misreading axes = misreading_of(misnamed, u).value();
  BOOST_TEST_REQUIRE(axes.readings.size() == 1);
  BOOST_TEST(mentions(describe(axes, {.axes = "xcty"}), "axes = y,c,t,x"));
  // Coordinates of other lengths rule that out.
  const std::optional<Misreading> other = misreading_of(misnamed, u, Placement::coordinates);
  BOOST_TEST(!(other && std::holds_alternative<OtherAxes>(other->readings.at(0))));
}

BOOST_AUTO_TEST_CASE(values_on_faces_are_found) {
  const Grid grid = plane(40, 0.1, 30, 0.1);
  const Field u = sample(grid, [](int d, Point p) {
    p.at(d) += 0.05;
    return eddies(d, p);
  });
  const auto found = std::get<OtherLocation>(misreading_of(grid, u).value().readings.at(0));
  BOOST_TEST((found.location == Location::faces && text_of(found.faces) == "high"));
  BOOST_TEST(!misreading_of(grid, u, Placement::points));
}

BOOST_AUTO_TEST_CASE(normalised_and_mirrored_components_show_as_factors) {
  const Grid grid = plane(40, 0.1, 30, 0.15);
  for (const double scale : {20.0, -1.0}) {
    const Field u =
        sample(grid, [&](int d, const Point& p) { return (d == 1 ? scale : 1) * eddies(d, p); });
    const Misreading misreading = misreading_of(grid, u, Placement::coordinates).value();
    const auto& found = std::get<OtherFactors>(misreading.readings.at(0));
    BOOST_TEST(found.factors.at(0) == 1);
    BOOST_TEST(std::abs(found.factors.at(1) * scale - 1) < 1e-3);
    BOOST_TEST(std::abs(found.steps.at(1) / (0.15 * scale) - 1) < 1e-3);
    BOOST_TEST(found.mirrored_axis.value_or(' ') == (scale < 0 ? 'y' : ' '));
    BOOST_TEST(mentions(describe(misreading, {.scale_entries = [](const auto&) { return "1,2"; }}),
                        "`scale"));
    BOOST_TEST(mentions(describe(misreading, {}), "multipl"));
  }
}

BOOST_AUTO_TEST_CASE(what_a_mask_hides_is_left_out) {
  ResolvedGeometry resolved(plane(40, 0.1, 30, 0.15));
  resolved.mask.emplace();
  const auto is_inside = [](const Point& p) { return p[0] < 102 + p[1] / 3; };
  const Field mask = sample(resolved.grid, [&](int, const Point& p) { return is_inside(p); });
  Geometry geometry(Comm::world(), resolved);
  geometry.use_obstacles(mask.data(), nullptr);
  for (const double outside : {0.0, 1e3}) {
    const Field u = sample(resolved.grid, [&](int d, const Point& p) {
      return is_inside(p) ? eddies(d, p) : outside * p[0];
    });
    Survey survey(resolved, FieldRole::flow, 1e-16, 1);
    survey.add(geometry, u);
    BOOST_TEST(survey.diagnose(resolved, Placement::steps).confirms_order());
    BOOST_TEST(vanishes_outside(geometry, u) == (outside == 0));
  }
}

BOOST_AUTO_TEST_CASE(one_value_on_any_rank_decides_the_third_component) {
  Slab values(Comm::world(), {5, 2, 1});
  values.fill(NAN);
  BOOST_TEST((inspect_third_component(values, {}, 0) == ThirdComponent::unwritten));
  for (const double value : {0.0, 1e-300}) {
    if (values.planes().contains(4)) values(4, 1) = value;
    BOOST_TEST((inspect_third_component(values, {}, 0) ==
                (value == 0 ? ThirdComponent::zero : ThirdComponent::nonzero)));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
