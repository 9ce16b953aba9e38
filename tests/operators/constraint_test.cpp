#include <cmath>

#include <boost/test/unit_test.hpp>

#include "divfree/enforce/projection/projector.hpp"
#include "divfree/operators/grid/grid_constraint.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "divfree/solve/method.hpp"
#include "support/fields.hpp"
#include "support/grids.hpp"
#include "support/problems.hpp"

namespace divfree::test {
namespace {

BOOST_AUTO_TEST_SUITE(constraint)

BOOST_AUTO_TEST_CASE(matrix_is_divergence_of_weighted_transpose) {
  for (int seed = 0; seed < 200; ++seed) {
    const GridCase one = random_case(seed);
    if (one.scheme == Scheme::spectral) continue;
    const GridConstraint constraint(Domain(Comm::world(), one.grid), one.scheme);
    Slab multiplier = constraint.make_balance();
    fill_with_noise(multiplier, seed);
    Field v = constraint.make_field();
    constraint.divergence().subtract_gradient(multiplier, v, GradientOn::free_values);
    Slab sum = constraint.make_balance();
    constraint.divergence().apply(v, sum);

    Slab product = constraint.make_balance();
    constraint.laplacian().assemble().multiply(multiplier.values(), product.values());
    sum.add(1, product);
    BOOST_TEST(largest_magnitude(flatten(sum)) < 1e-12, one);
  }
}

// The two constraints share only the 1-D factors, so each is a check on the other.
BOOST_AUTO_TEST_CASE(parts_of_a_box_answer_as_the_assembled_ones_do) {
  for (int seed = 0; seed < 40; ++seed) {
    const GridCase one = random_case(seed);
    const Domain domain(Comm::world(), one.grid);
    const GridConstraint box(domain, one.scheme);
    const SparseConstraint assembled(discretise(domain, one.scheme, nullptr));
    Slab scalar(domain.comm(), one.grid.shape());
    fill_with_noise(scalar, seed);
    BOOST_TEST(largest_difference(flatten(box.divergence().integrate(scalar)),
                                  flatten(assembled.divergence().integrate(scalar))) < 1e-12,
               one);

    const Field u = noise(box.make_field(), seed);
    BOOST_TEST(std::abs(box.norm().of(u, 1) / assembled.norm().of(u, 1) - 1) < 1e-12, one);
    BOOST_TEST(assembled.norm().all_active(), one);
    const std::vector<SideFlux> fluxes = box.divergence().side_fluxes(u);
    const std::vector<SideFlux> expected = assembled.divergence().side_fluxes(u);
    BOOST_REQUIRE(fluxes.size() == expected.size());
    for (std::size_t s = 0; s < fluxes.size(); ++s) {
      BOOST_TEST(fluxes[s].side == expected[s].side, one);
      if (fluxes[s].kind != Side::periodic)
        BOOST_TEST(std::abs(fluxes[s].outflow - expected[s].outflow) < 1e-11, one);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_medium_changes_the_flux_and_the_method_but_a_box_refuses_one) {
  const Domain domain(Comm::world(), unit_box({8, 6}, Location::centres, Side::open));
  const Field u = domain.make_field([](int c, const Point& /*point*/) { return 1.0 + c; });
  Slab density(domain.comm(), domain.grid().shape());
  density.fill(3);
  Field storage;

  GridConstraint box(domain, Scheme::central2);
  box.set_medium(nullptr, nullptr);
  BOOST_TEST(mentions(refusal([&] { box.set_medium(&density, nullptr); }), "SparseConstraint"));
  BOOST_TEST(&box.divergence().mass_flux(u, storage) == &u);
  BOOST_TEST((choose_method(box.laplacian().structure()) == Method::transforms));

  SparseConstraint assembled(discretise(domain, Scheme::central2, nullptr));
  assembled.set_medium(&density, nullptr);
  BOOST_TEST(largest_magnitudes(assembled.divergence().mass_flux(u, storage)) ==
             (std::vector<double>{3, 6}));
  BOOST_TEST((choose_method(assembled.laplacian().structure()) == Method::krylov_and_transforms));
  if (density.planes().contains(0)) density(0, 0) = 3000;
  assembled.set_medium(&density, nullptr);
  BOOST_TEST((choose_method(assembled.laplacian().structure()) == Method::multigrid));
}

BOOST_AUTO_TEST_CASE(mean_flow_stays_in_open_and_periodic_boxes) {
  for (int seed = 0; seed < 100; ++seed) {
    GridCase one = random_case(seed);
    for (Axis& axis : one.grid.axes) {
      if (!axis.is_periodic()) axis.sides = {Side::open, Side::open};
    }
    const Domain domain(Comm::world(), one.grid);
    const Field u = domain.make_field([](int c, const Point& /*point*/) { return 1.0 + c; });
    Field v = domain.make_field();
    Projector(domain, one.scheme).project(u, v);
    BOOST_TEST(largest_difference(u, v) == 0, one);
  }
}

BOOST_AUTO_TEST_CASE(relative_divergence_has_no_units_and_finds_the_place) {
  for (const double length : {1e-3, 1.0, 1e4}) {
    const Domain domain(
        Comm::world(),
        {Location::nodes, {Axis::uniform(1, 9, length / 8), Axis::uniform(0, 5, length / 2)}});
    // u = (x², 0) is stored second. Its divergence peaks at the last node, where it is 3.5 by a
    // one-sided difference, against a largest speed of 4 and a step of 1/2.
    const Field u = domain.make_field(
        [&](int c, const Point& p) { return c == 1 ? 7 * std::pow(p[0] / length, 2) : 0; });
    const GridConstraint constraint(domain, Scheme::central2);
    Slab balance = constraint.make_balance();
    constraint.divergence().apply(u, balance);
    const Peak peak = constraint.divergence().relative_divergence(balance, largest_magnitudes(u));
    BOOST_TEST(peak.value == 3.5 / 8, boost::test_tools::tolerance(1e-12));
    BOOST_TEST(peak.place[0] == 2 * length, boost::test_tools::tolerance(1e-12));
  }
}

BOOST_AUTO_TEST_CASE(meaningless_combinations_are_refused_by_name) {
  const auto message = [](const Grid& grid, Scheme scheme) {
    return refusal([&] { const GridConstraint constraint(Domain(Comm::world(), grid), scheme); });
  };
  const auto box = [](Location location, Spacing spacing = Spacing::uniform) {
    return unit_box({9, 9}, location, Side::open, spacing);
  };
  BOOST_TEST(mentions(message(box(Location::nodes), Scheme::staggered), "staggered"));
  BOOST_TEST(mentions(message(box(Location::nodes), Scheme::box), "box"));
  BOOST_TEST(mentions(message(box(Location::faces), Scheme::spectral), "spectral"));
  BOOST_TEST(
      mentions(message(box(Location::nodes, Spacing::smooth), Scheme::central4), "stretched"));
  BOOST_TEST(mentions(message(unit_box({9, 7}, Location::nodes, Side::wall), Scheme::central4),
                      "at least 8"));
  Grid grid = box(Location::faces);
  grid.axes[0].sides[1] = Side::periodic;
  BOOST_TEST(mentions(message(grid, Scheme::staggered), "only one side"));
  grid.axes[0].sides[1] = Side::fixed;
  grid.axes[0].faces = Faces::low;
  BOOST_TEST(mentions(message(grid, Scheme::staggered), "x+ is fixed"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
