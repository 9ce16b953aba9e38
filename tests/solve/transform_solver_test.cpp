#include "divfree/solve/transform_solver.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include <boost/test/unit_test.hpp>

#include "divfree/arrays/outer_product.hpp"
#include "divfree/enforce/projection/projector.hpp"
#include "support/fields.hpp"
#include "support/grids.hpp"
#include "support/widths.hpp"

namespace divfree::test {
namespace {

void check_reaches(double tolerance, const GridCase& one) {
  BOOST_TEST_CONTEXT(one) {
    const Domain domain(Comm::world(), one.grid);
    Projector projector(domain, one.scheme, {.tolerance = tolerance});
    Field v = domain.make_field();
    const Formula smooth = [](int c, const Point& p) {
      return std::cos(3 * p[0] + c) * std::exp(p[1] - p[2]);
    };
    for (const Field& u : {noise(domain.make_field(), 1), domain.make_field(smooth)}) {
      BOOST_TEST(refusal([&] {
                   BOOST_TEST(projector.project(u, v, {.balance = true}).before.value > 1e-4);
                 }) == "");
      // Measured afresh, and not taken from the projection's own account.
      Slab balance = projector.constraint().make_balance();
      projector.constraint().divergence().apply(v, balance);
      BOOST_TEST(projector.constraint()
                     .divergence()
                     .relative_divergence(balance, std::vector(3, 3.0))
                     .value <= tolerance);
    }
  }
}

/// A second axis that is stretched alike from both ends, but for a term of the size `skew`.
Axis skewed_axis(Index count, Location location, Side side, double skew) {
  const bool on_nodes = location == Location::nodes;
  std::vector<double> line =
      unit_axis(1, on_nodes ? count : count + 1, Location::nodes, side, side, Spacing::smooth)
          .points();
  for (double& x : line) x += skew * x * x;
  Axis axis = on_nodes ? Axis::from_points(1, line) : Axis::from_edges(1, line);
  axis.sides = {side, side};
  return axis;
}

const std::vector<std::pair<Scheme, Location>> stretchable{{Scheme::central2, Location::nodes},
                                                           {Scheme::central2, Location::centres},
                                                           {Scheme::staggered, Location::faces},
                                                           {Scheme::box, Location::centres}};

BOOST_AUTO_TEST_SUITE(transform_solver)

BOOST_AUTO_TEST_CASE(reaches_1e_12_on_chebyshev_grids) {
  for (const auto& [scheme, location] : stretchable) {
    for (const Side side : {Side::open, Side::wall, Side::noslip, Side::fixed}) {
      for (const std::vector<Index>& counts :
           {std::vector<Index>{2048, 64}, {63, 2048}, {256, 257}, {24, 33, 20}}) {
        check_reaches(1e-12, {unit_box(counts, location, side, Spacing::chebyshev), scheme});
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(takes_one_very_long_axis_in_any_place) {
  for (const auto& [scheme, location] : stretchable) {
    for (const Side side : {Side::open, Side::wall, Side::periodic}) {
      check_reaches(1e-12, {unit_box({6, 20000}, location, side, Spacing::smooth), scheme});
      check_reaches(1e-12, {unit_box({5, 600, 4}, location, side, Spacing::smooth), scheme});
      check_reaches(1e-12, {unit_box({20001, 5}, location, side), scheme});
    }
    check_reaches(1e-12, {unit_box({20000, 4}, location, Side::periodic), scheme});
  }
  check_reaches(1e-12, {unit_box({20000, 4}, Location::nodes, Side::periodic), Scheme::central4});
  check_reaches(1e-12, {unit_box({9, 20000}, Location::centres, Side::fixed), Scheme::central4});
}

BOOST_AUTO_TEST_CASE(spans_several_batches_of_lines) {
  Grid channel = unit_box({70, 41, 67}, Location::nodes, Side::periodic);
  check_reaches(1e-12, {channel, Scheme::spectral});
  channel.axes[1] =
      unit_axis(1, 41, Location::nodes, Side::noslip, Side::noslip, Spacing::chebyshev);
  check_reaches(1e-12, {channel, Scheme::spectral});
}

BOOST_AUTO_TEST_CASE(uses_cosines_between_uniform_walls_and_needs_one_pass) {
  for (const auto& [scheme, location] : stretchable) {
    const auto has_sinusoids = [&, scheme = scheme, location = location](Side side,
                                                                         Spacing spacing) {
      return !AxisBasis(axis_operators(unit_box({30, 30}, location, side, spacing), scheme)[0])
                  .is_dense();
    };
    BOOST_TEST(has_sinusoids(Side::wall, Spacing::uniform));
    BOOST_TEST(!has_sinusoids(Side::wall, Spacing::smooth));
    BOOST_TEST(!has_sinusoids(Side::open, Spacing::uniform));
    for (const std::vector<Index>& counts : {std::vector<Index>{37, 48, 21}, {600, 1031}}) {
      const Domain domain(Comm::world(), unit_box(counts, location, Side::wall));
      Projector projector(domain, scheme);
      Field v = domain.make_field();
      for_each_register_width([&] {
        const Projection result = projector.project(noise(domain.make_field(), 1), v);
        BOOST_TEST(result.passes == 1);
        BOOST_TEST(result.after.value < 1e-12);
      });
    }
  }
}

// The modes of such an axis are found as even and odd ones, unless it is too far from symmetric.
BOOST_AUTO_TEST_CASE(needs_one_pass_on_axes_that_are_nearly_symmetric) {
  for (const auto& [scheme, location] : stretchable) {
    for (const Side side : {Side::open, Side::noslip, Side::fixed}) {
      for (const Index count : {64, 65}) {
        for (const double skew : {0.0, 1e-14, 1e-12, 1e-10, 1e-7}) {
          Grid grid = unit_box({20, count}, location, side);
          grid.axes[1] = skewed_axis(count, location, side, skew);
          const Domain domain(Comm::world(), grid);
          const Field u = domain.make_field(
              [](int c, const Point& p) { return std::cos(3 * p[0] + c) * std::exp(p[1]); });
          Field v = domain.make_field();
          BOOST_TEST(Projector(domain, scheme).project(u, v, {.balance = true}).passes == 1,
                     (GridCase{grid, scheme}) << ", skew " << skew);
        }
      }
    }
  }
}

// Arrays of this size are written past the cache, and odd extents leave their lines unaligned.
BOOST_AUTO_TEST_CASE(removes_a_known_gradient_from_a_large_field) {
  const std::vector<Index> counts{Index{261} * Comm::world().size(), 127, 129};
  for (const auto& [scheme, side] : {std::pair{Scheme::spectral, Side::periodic},
                                     {Scheme::central2, Side::periodic},
                                     {Scheme::central2, Side::wall}}) {
    Grid grid = unit_box(counts, Location::nodes, side);
    const Domain domain(Comm::world(), grid);
    // Component c is a sine along its own axis and a cosine along the others. Its derivative along
    // that axis is then symbols[c] times a product of cosines.
    Field u;
    std::vector<double> symbols;
    for (int c = 0; c < 3; ++c) {
      std::vector<std::vector<double>> factors(3);
      for (int a = 0; a < 3; ++a) {
        const double k = 2 * std::numbers::pi * (a + 2);
        const double h = grid.axes[a].gap(0);
        for (const double x : grid.axes[a].points())
          factors[a].push_back(a == c ? std::sin(k * x) : std::cos(k * x));
        if (a == c) symbols.push_back(scheme == Scheme::spectral ? k : std::sin(k * h) / h);
      }
      u.push_back(outer_product(Comm::world(), factors));
    }
    Field v = domain.make_field();
    const Projection result = Projector(domain, scheme).project(u, v);
    BOOST_TEST(result.passes == 1);
    const double potential =
        (symbols[0] + symbols[1] + symbols[2]) /
        std::inner_product(symbols.begin(), symbols.end(), symbols.begin(), 0.0);
    for (int c = 0; c < 3; ++c) v[c].add(potential * symbols[c] - 1, u[c]);
    BOOST_TEST(std::ranges::max(largest_magnitudes(v)) < 1e-11);
  }
}

BOOST_AUTO_TEST_CASE(finds_the_largest_divergence_anywhere_in_a_large_plane) {
  const Grid grid = unit_box({8, 50, 64}, Location::nodes, Side::periodic);
  const Projector projector(Domain(Comm::world(), grid), Scheme::central2);
  const Divergence& divergence = projector.constraint().divergence();
  Slab balance = divergence.make_balance();
  fill_with_noise(balance, 1);
  if (balance.planes().contains(6)) balance(6, 49, 3) = -2;
  const std::vector<double> scales{1, 2, 3};
  const Peak peak = divergence.relative_divergence(balance, scales);
  BOOST_TEST(peak.value == 2.0 * 8 * 50 * 64 / (8 + 2 * 50 + 3 * 64),
             boost::test_tools::tolerance(1e-12));
  BOOST_TEST((peak.place == Point{6.0 / 8, grid.axes[1].points()[49], 3.0 / 64}));
  for (const double share : {0.1, 0.9, 1.1}) {
    const double limit = share * peak.value;
    BOOST_TEST((divergence.relative_divergence_up_to(balance, scales, limit).value > limit) ==
               (share < 1));
  }
}

BOOST_AUTO_TEST_CASE(stops_a_flow_between_distant_walls_in_one_pass) {
  const Domain domain(Comm::world(), unit_box({65536, 4}, Location::centres, Side::wall));
  const Field u =
      domain.make_field([](int c, const Point& p) { return c == 0 ? std::exp(p[0]) : 0; });
  Field v = domain.make_field();
  BOOST_TEST(Projector(domain, Scheme::central2).project(u, v).passes == 1);
  // Only the checkerboard's share is left, which is the alternating mean of u.
  BOOST_TEST(largest_magnitudes(v)[0] == std::expm1(1) / 2 / 65536,
             boost::test_tools::tolerance(0.01));
}

BOOST_AUTO_TEST_CASE(takes_the_smallest_grids) {
  for (const auto& [scheme, location] : stretchable) {
    for (const Side side : {Side::open, Side::periodic}) {
      check_reaches(1e-12, {unit_box({2, 3, 5}, location, side), scheme});
    }
    check_reaches(1e-12, {unit_box({3, 3}, location, Side::noslip), scheme});
  }
}

BOOST_AUTO_TEST_CASE(refuses_two_very_long_axes) {
  const auto axes =
      axis_operators(unit_box({9000, 9000}, Location::nodes, Side::open), Scheme::central2);
  BOOST_TEST(mentions(refusal([&] { const TransformSolver solver(axes); }), "-pc_type"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
