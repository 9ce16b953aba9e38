// Orbits of constant angular momentum against Kepler's closed form, for a = μ = 1.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "divfree/base/error.hpp"
#include "divfree/check/orbit_figures.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;
using Points = std::vector<Point>;

constexpr double period = 2 * std::numbers::pi;
/// A plane that holds none of the axes.
const OrbitPlane tilted{
    {2. / 3, 2. / 3, 1. / 3}, {-2. / 3, 1. / 3, 2. / 3}, {1. / 3, -2. / 3, 2. / 3}};

/// Each step is off by up to a fifth, and the first time is not that of a closest approach.
std::vector<double> uneven_times(double periods, int steps_per_period) {
  std::vector<double> times;
  for (int k = 0; k <= periods * steps_per_period; ++k)
    times.push_back(0.7 + period / steps_per_period * (k + 0.1 * std::sin(2.1 * k)));
  return times;
}

Motion kepler(const std::vector<double>& times, double e, const OrbitPlane& plane = {}) {
  const double b = std::sqrt(1 - e * e);
  Motion motion;
  for (const double time : times) {
    // Newton's method for E − e sin E = t converges from the middle of the revolution.
    double anomaly = period * (std::floor(time / period) + 0.5);
    for (int k = 0; k < 50; ++k)
      anomaly -= (anomaly - e * std::sin(anomaly) - time) / (1 - e * std::cos(anomaly));
    const double cos = std::cos(anomaly);
    const double sin = std::sin(anomaly);
    motion.positions.push_back((cos - e) * plane.first + b * sin * plane.second);
    motion.velocities.push_back((1 / (1 - e * cos)) * (b * cos * plane.second - sin * plane.first));
  }
  return motion;
}

double rms_distance(const Points& a, const Points& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::pow(length(a[i] - b[i]), 2);
  return std::sqrt(sum / static_cast<double>(a.size()));
}

Points with_noise(Points points, double deviation, int dimension) {
  std::mt19937 generator(7);
  std::normal_distribution noise(0.0, deviation);
  for (Point& point : points) {
    for (int c = 0; c < dimension; ++c) point.at(c) += noise(generator);
  }
  return points;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(orbits)

BOOST_AUTO_TEST_CASE(exact_radii_give_the_orbit_to_sixth_order) {
  const auto error_with = [](int steps) {
    const std::vector<double> times = uneven_times(1, steps);
    const Points truth = kepler(times, 0.6).positions;
    std::vector<double> radii;
    for (const Point& position : truth) radii.push_back(length(position));
    const PolarSettings settings{
        .mass = 2.5, .angular_momentum = 2.5 * 0.8, .phi0 = std::atan2(truth[0][1], truth[0][0])};
    return rms_distance(orbit_from_radii(times, radii, settings).motion.positions, truth);
  };
  BOOST_TEST(error_with(400) < 1e-8);
  BOOST_TEST(error_with(200) / error_with(400) > 40);  // Sixth order gives 64, and fifth 32.
}

BOOST_AUTO_TEST_CASE(an_exact_orbit_in_a_tilted_plane_is_unchanged_whatever_is_kept) {
  const std::vector<double> times = uneven_times(1.3, 400);
  const Motion truth = kepler(times, 0.6, tilted);
  for (const Keep keep : {Keep::nearest, Keep::radius, Keep::path}) {
    const Orbit orbit = orbit_from_positions(times, truth.positions, 3, {.keep = keep, .mass = 2});
    BOOST_TEST(rms_distance(orbit.motion.positions, truth.positions) < 1e-7);
    BOOST_TEST(rms_distance(orbit.motion.velocities, truth.velocities) < 1e-5);
    BOOST_TEST(std::abs(orbit.angular_momentum - 2 * 0.8) < 1e-7);
    BOOST_TEST(length(orbit.plane.normal - tilted.normal) < 1e-12);
  }
}

// The constraint leaves one coordinate of each point free, so 1 / dimension of the variance stays.
BOOST_AUTO_TEST_CASE(the_nearest_orbit_keeps_one_coordinate_of_the_noise) {
  const std::vector<double> times = uneven_times(10, 100);
  for (const int dimension : {2, 3}) {
    const Points truth = kepler(times, 0.5, dimension == 3 ? tilted : OrbitPlane()).positions;
    const Orbit orbit =
        orbit_from_positions(times, with_noise(truth, 0.01, dimension), dimension, {});
    BOOST_TEST(std::abs(rms_distance(orbit.motion.positions, truth) / 0.01 - 1) < 0.1);
    BOOST_TEST(orbit.unresolved_steps == 0);
  }
}

BOOST_AUTO_TEST_CASE(a_gap_that_hides_whole_turns_leaves_the_phase_free) {
  std::vector<double> times = uneven_times(4, 200);
  std::erase_if(times, [](double time) { return time > 8 && time < 8 + 1.7 * period; });
  const Points truth = kepler(times, 0.6).positions;
  const Orbit orbit = orbit_from_positions(times, truth, 2, {});
  BOOST_TEST(orbit.gaps.size() == 1);
  BOOST_TEST(rms_distance(orbit.motion.positions, truth) < 1e-6);
  BOOST_CHECK_THROW(static_cast<void>(orbit_from_positions(times, truth, 2, {.keep = Keep::path})),
                    Error);
}

// With the constraint on every step, these end 2 to 300 times further from the truth than they
// were.
BOOST_AUTO_TEST_CASE(an_unresolved_closest_approach_does_no_harm) {
  for (const int steps : {20, 30}) {
    const std::vector<double> times = uneven_times(6, steps);
    const Points truth = kepler(times, 0.9).positions;
    for (const double noise : {1e-4, 1e-3, 1e-2}) {
      const Points given = with_noise(truth, noise, 2);
      const Orbit orbit = orbit_from_positions(times, given, 2, {});
      BOOST_TEST(rms_distance(orbit.motion.positions, truth) < rms_distance(given, truth));
      BOOST_TEST(orbit.unresolved_steps > 0);
      BOOST_TEST(orbit.gaps.empty());
    }
  }
}

// Such points miss every integral by more than their noise, so few steps keep their constraint.
BOOST_AUTO_TEST_CASE(an_exact_orbit_that_is_sampled_coarsely_stays) {
  for (int start = 0; start < 6; ++start) {
    std::vector<double> times;
    for (int k = 0; k < 90; ++k) times.push_back(start + 1.013 * period / 30 * k);
    const Points truth = kepler(times, 0.6).positions;
    const Orbit orbit = orbit_from_positions(times, truth, 2, {});
    BOOST_TEST(rms_distance(orbit.motion.positions, truth) < 5e-5);
    BOOST_TEST(std::abs(orbit.angular_momentum - 0.8) < 1e-3);
  }
}

// A circle of radius 2 whose angle is t / 2 + ε sin t has r × v = 2 + 4 ε cos t.
BOOST_AUTO_TEST_CASE(the_figures_of_an_uneven_circle_have_closed_forms) {
  constexpr double epsilon = 0.01;
  std::vector<double> times;
  Points given;
  for (int k = 0; k <= 400; ++k) {
    const double time = times.emplace_back(period * k / 400);
    given.push_back(2 * OrbitPlane().outward(time / 2 + epsilon * std::sin(time)));
  }
  const Orbit orbit = orbit_from_positions(
      times, given, 2, {.keep = Keep::radius, .mass = 3, .angular_momentum = 6});
  const OrbitFigures figures = measure_orbit(times, given, orbit, 3, 2);
  BOOST_TEST(std::abs(figures.drift_before - 2 * epsilon) < 1e-9);
  BOOST_TEST(figures.drift_after < 1e-14);
  // The energy is (1 + 2 ε cos t)² / 2 − 1, and its median is −1/2.
  BOOST_TEST(std::abs(figures.energy_drift_before - 4 * epsilon * (1 + epsilon)) < 1e-9);
  BOOST_TEST(figures.energy_drift_after < 1e-12);
  BOOST_TEST(std::abs(figures.change - 2 * std::sin(epsilon / 2)) < 1e-12);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace divfree
