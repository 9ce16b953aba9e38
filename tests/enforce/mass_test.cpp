// The repair of a total within bounds, against its optimality conditions and closed forms.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <boost/test/data/test_case.hpp>
#include <boost/test/unit_test.hpp>

#include "divfree/enforce/mass/repair_figures.hpp"
#include "support/fields.hpp"

namespace divfree::test {
namespace {

namespace tt = boost::test_tools;
using Values = std::vector<double>;

Slab shared(const Values& values) {
  Slab slab(Comm::world(), {std::ssize(values), 1, 1});
  std::copy_n(values.begin() + slab.planes().begin, slab.size(), slab.values().begin());
  return slab;
}

Values repaired(const Values& density, const Values& volumes, const MassGoal& goal) {
  Slab result = shared(density);
  enforce_mass(shared(density), shared(volumes), goal, result);
  return flatten(result);
}

double total(const Values& density, const Values& volumes) {
  return std::inner_product(density.begin(), density.end(), volumes.begin(), 0.0);
}

/// A noisy density that passes both bounds, on volumes that span a factor of 50.
struct NoisyProblem {
  explicit NoisyProblem(int seed) {
    Slab values(Comm::world(), {37, 1, 1});
    fill_with_noise(values, seed);
    for (const double value : flatten(values)) density.push_back(0.5 + 0.8 * value);
    fill_with_noise(values, seed + 100);
    for (const double value : flatten(values)) volumes.push_back(std::exp(2 * value));
    mass = (0.06 + 0.125 * seed) * std::reduce(volumes.begin(), volumes.end());
  }

  Values density, volumes;
  double mass;  ///< From near the least that lies between 0 and 1 to near the most, for 8 seeds.
};

}  // namespace

BOOST_AUTO_TEST_SUITE(mass_repair)

// The problem is convex, so a feasible field is the nearest if and only if no mass can be moved
// from a value that may fall to one that may rise and so lessen the distance.
BOOST_DATA_TEST_CASE(nearest_meets_the_optimality_conditions, boost::unit_test::data::xrange(8),
                     seed) {
  const auto [density, volumes, mass] = NoisyProblem(seed);
  const Values result = repaired(density, volumes, {mass, {0, 1}, MassMethod::nearest});
  BOOST_TEST(total(result, volumes) == mass, tt::tolerance(1e-13));
  BOOST_TEST(std::ranges::min(result) >= 0);
  BOOST_TEST(std::ranges::max(result) <= 1);
  double most_gain_from_falling = -INFINITY;
  double least_cost_of_rising = INFINITY;
  for (std::size_t p = 0; p < result.size(); ++p) {
    const double change = result[p] - density[p];
    if (result[p] > 0) most_gain_from_falling = std::max(most_gain_from_falling, change);
    if (result[p] < 1) least_cost_of_rising = std::min(least_cost_of_rising, change);
  }
  BOOST_TEST(most_gain_from_falling <= least_cost_of_rising + 1e-13);
}

BOOST_DATA_TEST_CASE(interior_is_exact_and_moves_values_at_a_bound_last,
                     boost::unit_test::data::xrange(8), seed) {
  const auto [density, volumes, mass] = NoisyProblem(seed);
  const Values result = repaired(density, volumes, {mass, {0, 1}});
  BOOST_TEST(total(result, volumes) == mass, tt::tolerance(1e-13));
  bool has_room_left = false;
  bool has_spilled = false;
  for (std::size_t p = 0; p < result.size(); ++p) {
    const bool is_inside = result[p] > 0 && result[p] < 1;
    BOOST_TEST(result[p] == std::clamp(result[p], 0.0, 1.0));
    (density[p] > 0 && density[p] < 1 ? has_room_left : has_spilled) |= is_inside;
  }
  BOOST_TEST(has_room_left != has_spilled);
  BOOST_TEST(largest_difference(repaired(result, volumes, {mass, {0, 1}}), result) < 1e-14);
}

BOOST_AUTO_TEST_CASE(interior_takes_its_three_steps_in_turn) {
  const Values density{-0.01, 0, 0.1, 0.4, 1, 1.2};
  const auto error = [&](double mass, const Values& expected) {
    return largest_difference(repaired(density, Values(6, 1), {mass, {0, 1}}), expected);
  };
  BOOST_TEST(error(2.9, {0, 0, 0.2, 0.7, 1, 1}) < 1e-14);
  BOOST_TEST(error(3.125, {0, 0, 0.225, 0.9, 1, 1}) < 1e-14);
  BOOST_TEST(error(1.5, {0, 0, 0, 0, 0.75, 0.75}) < 1e-14);
}

BOOST_AUTO_TEST_CASE(scaling_keeps_zeros_and_ratios_and_copies_what_does_not_count) {
  const Values result =
      repaired({0, 1, 2, NAN, 5}, {1, 2, 1, 0, 1}, {14, {0, 6}, MassMethod::scale});
  BOOST_TEST(std::isnan(result[3]));
  BOOST_TEST(largest_difference({result[0], result[1], result[2], result[4]}, {0, 2, 4, 6}) <
             1e-14);
}

BOOST_AUTO_TEST_CASE(the_derivatives_agree_with_differences) {
  const auto [density, volumes, mass] = NoisyProblem(4);
  const Values direction = NoisyProblem(9).density;
  for (const MassMethod method : {MassMethod::nearest, MassMethod::scale, MassMethod::interior}) {
    const MassGoal goal{mass, {0, 1}, method};
    Slab result = shared(density);
    MassDerivatives found{shared(density), shared(density), shared(density)};
    enforce_mass(shared(density), shared(volumes), goal, result, &found);

    // The values change directly, and μ then changes so that the total stays.
    constexpr double step = 1e-7;
    Values nearby = density;
    Values expected = flatten(found.by_density);
    for (std::size_t p = 0; p < density.size(); ++p) {
      nearby[p] += step * direction[p];
      expected[p] *= step * direction[p];
    }
    const Values by_mu = flatten(found.by_mu);
    const double mu_change = -total(expected, volumes) / total(by_mu, volumes);
    const Values before = flatten(result);
    for (std::size_t p = 0; p < density.size(); ++p)
      expected[p] += before[p] + mu_change * by_mu[p];
    BOOST_TEST(largest_difference(repaired(nearby, volumes, goal), expected) < 1e-4 * step);
  }
}

BOOST_AUTO_TEST_CASE(what_cannot_be_repaired_is_refused_on_every_rank) {
  const auto cause = [](const Values& density, const MassGoal& goal) {
    return refusal([&] { repaired(density, Values(3, 1), goal); });
  };
  BOOST_TEST(mentions(cause({1, 2, 3}, {4, {.low = 2}}), "no field between"));
  BOOST_TEST(mentions(cause({1, 2, 3}, {-1, {}, MassMethod::scale}), "no positive factor"));
  BOOST_TEST(mentions(cause({1, 2, INFINITY}, {4}), "density has a value that is not finite"));
  BOOST_TEST(mentions(cause({1, 2, 3}, {NAN}), "target is not finite"));
  BOOST_TEST(mentions(cause({1, 2, 3}, {4, {.high = NAN}}), "NaN"));
}

BOOST_AUTO_TEST_CASE(bounds_move_inward_to_the_next_float32) {
  // float32 rounds 0.7 down and 1.1 up, which is outward for both.
  const Bounds plain = float32_bounds({0.7, 1.1});
  BOOST_TEST(plain.low == std::nextafter(0.7F, 1.0F));
  BOOST_TEST(plain.high == std::nextafter(1.1F, 1.0F));
  // A negative scale turns the stored numbers round.
  const Bounds scaled = float32_bounds({.high = 1 - 2 * 0.7}, -2, 1);
  BOOST_TEST(scaled.high == 1 - 2.0 * std::nextafter(0.7F, 1.0F));
  BOOST_TEST(std::isinf(scaled.low));
}

// The surface has room for 0.5, of the 0.25 and the 2 that are missing.
BOOST_AUTO_TEST_CASE(mass_that_lands_in_a_pure_phase_is_measured_and_noted) {
  const Slab density = shared({0, 1e-9, 0, 0, 0.5, 1, 1, 1});
  const Slab volumes = shared(Values(8, 1));
  std::vector<RepairFigures> frames;
  for (const double mass : {3.75, 5.5}) {
    Slab result = shared(Values(8));
    const MassGoal goal{mass, {0, 1}};
    const double before = enforce_mass(density, volumes, goal, result);
    frames.push_back(measure_repair(density, volumes, goal, before, result, [&] {
      for (double& value : result.values()) value = static_cast<float>(value);
    }));
  }
  BOOST_TEST(!summarise_repairs(std::span(frames).first(1), MassMethod::interior).spill_note);
  const RepairSummary summary = summarise_repairs(frames, MassMethod::interior);
  BOOST_TEST(summary.spilled == 0.75, tt::tolerance(1e-8));
  BOOST_TEST(summary.drift_before == 2 / 5.5, tt::tolerance(1e-7));
  BOOST_TEST(summary.drift_after < 1e-7);
  BOOST_TEST(summary.change == std::sqrt((0.0625 + 0.25 + 4 * 0.375 * 0.375) / 6.5),
             tt::tolerance(1e-7));
  BOOST_TEST(summary.at_bounds == 6 + 4);
  BOOST_TEST(summary.off_bounds == 3);
  BOOST_TEST(mentions(summary.spill_note.value(), "in 1 of 2 frames"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace divfree::test
