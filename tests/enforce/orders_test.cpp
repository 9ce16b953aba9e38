// Observed orders of convergence on manufactured fields.

#include <cmath>
#include <numbers>

#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "divfree/enforce/projector.hpp"
#include "support/grids.hpp"

namespace divfree::test {
namespace {

using std::numbers::pi;

/// A function of one coordinate, with no symmetry to hide an error behind.
struct Profile {
  bool periodic;
  int zeros;  ///< The order to which it vanishes on both sides.

  [[nodiscard]] double value(double s, double k) const {
    if (periodic) return std::exp(k * std::sin(2 * pi * s + k));
    return std::exp(k * s) * std::pow(std::sin(pi * s), zeros) * (2 + std::cos(2 * s + k));
  }
  [[nodiscard]] double slope(double s, double k) const {
    const double h = 1e-3;
    return (8 * (value(s + h, k) - value(s - h, k)) - value(s + 2 * h, k) + value(s - 2 * h, k)) /
           (12 * h);
  }
  /// Of the product of profiles in x and y.
  [[nodiscard]] double derivative(int direction, const Point& p) const {
    return direction == 0 ? slope(p[0], 0.7) * value(p[1], -0.4)
                          : value(p[0], 0.7) * slope(p[1], -0.4);
  }
};

struct Setting {
  Scheme scheme;
  Location location;
  Side side;
  Spacing spacing;
};

enum class Part { solenoidal, gradient };

/// How far a solenoidal field moves, or how much of a gradient survives, relative to its norm.
double error(const Setting& setting, Part part, Index n) {
  const Domain domain(Comm::world(),
                      unit_box({n, n + n / 4}, setting.location, setting.side, setting.spacing));
  // A stream function is constant on walls; a potential is zero on open sides, and flat where
  // values are held.
  const int stream_zeros = setting.side == Side::noslip ? 2 : setting.side == Side::wall ? 1 : 0;
  const int potential_zeros = setting.side == Side::open ? 1 : setting.side == Side::wall ? 0 : 2;
  const Profile profile{setting.side == Side::periodic,
                        part == Part::gradient ? potential_zeros : stream_zeros};
  const Field u = domain.make_field([&](int c, const Point& p) {
    if (part == Part::gradient) return profile.derivative(c, p);
    return c == 0 ? profile.derivative(1, p) : -profile.derivative(0, p);
  });
  Field v = domain.make_field();
  Projector projector(domain, setting.scheme, {.tolerance = 1e-13});
  projector.project(u, v, {.balance = true});
  const Constraint& constraint = projector.constraint();
  return (part == Part::gradient ? constraint.norm(v, 1) : constraint.distance(u, v, 1)) /
         constraint.norm(u, 1);
}

double least_order(const Setting& setting, Part part) {
  const bool on_centres = setting.location == Location::centres;
  if (setting.scheme == Scheme::central4 && setting.side == Side::periodic) return 4;
  // Box holds the outer cells, where the gradient is O(h) and not 0.
  if (setting.scheme == Scheme::box && setting.side == Side::fixed && part == Part::gradient)
    return 1;
  if (setting.scheme == Scheme::central4 && setting.side == Side::wall) return 3;
  // Of a gradient that crosses the wall, central2 on centres leaves a checkerboard of size O(h).
  if (setting.scheme == Scheme::central2 && on_centres && setting.side == Side::wall &&
      part == Part::gradient)
    return 1;
  return on_centres && setting.side == Side::open && part == Part::gradient ? 1.5 : 2;
}

BOOST_AUTO_TEST_SUITE(orders)

BOOST_AUTO_TEST_CASE(smooth_fields_converge) {
  const std::vector<std::pair<Scheme, Location>> methods{
      {Scheme::central2, Location::nodes},  {Scheme::central2, Location::centres},
      {Scheme::central4, Location::nodes},  {Scheme::central4, Location::centres},
      {Scheme::staggered, Location::faces}, {Scheme::box, Location::centres}};
  for (const auto& [scheme, location] : methods) {
    for (const Side side : {Side::open, Side::periodic, Side::wall, Side::noslip, Side::fixed}) {
      for (const Spacing spacing : {Spacing::uniform, Spacing::smooth}) {
        if (scheme == Scheme::central4 && spacing != Spacing::uniform) continue;
        for (const Part part : {Part::solenoidal, Part::gradient}) {
          const Setting setting{scheme, location, side, spacing};
          const double order = std::log2(error(setting, part, 64) / error(setting, part, 128));
          const std::string label =
              fmt::format("{} on {}, {}, {}, {}: order {:.2f}", name(scheme), name(location),
                          name(side), spacing == Spacing::uniform ? "uniform" : "stretched",
                          part == Part::gradient ? "gradient" : "solenoidal", order);
          BOOST_TEST_MESSAGE(label);
          BOOST_TEST(order > least_order(setting, part) - 0.15, label);
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(spectral_is_exact_for_resolved_periodic_fields) {
  const Setting setting{Scheme::spectral, Location::nodes, Side::periodic, Spacing::uniform};
  BOOST_TEST(error(setting, Part::solenoidal, 32) < 1e-8);
  BOOST_TEST(error(setting, Part::gradient, 32) < 1e-8);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
