// Observed orders of convergence on manufactured fields, in the norm of the volumes.

#include <cmath>
#include <complex>
#include <numbers>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "divfree/enforce/projection/projector.hpp"
#include "divfree/geometry/cell_state.hpp"
#include "divfree/operators/grid/grid_constraint.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "support/grids.hpp"
#include "support/meshes.hpp"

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
  /// A derivative of the product of the profiles in x and y.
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

Formula manufactured(Side side, Part part) {
  // A stream function is constant on walls; a potential is zero on open sides, and flat where
  // values are held.
  const int stream_zeros = side == Side::noslip ? 2 : side == Side::wall ? 1 : 0;
  const int potential_zeros = side == Side::open ? 1 : side == Side::wall ? 0 : 2;
  const Profile profile{side == Side::periodic,
                        part == Part::gradient ? potential_zeros : stream_zeros};
  return [=](int c, const Point& p) {
    if (c == 2) return 0.0;
    if (part == Part::gradient) return profile.derivative(c, p);
    return (c == 0 ? profile.derivative(1, p) : -profile.derivative(0, p)) * std::cos(p[2]);
  };
}

/// How far a solenoidal field moves, or how much of a gradient survives, relative to its norm.
double error(const std::shared_ptr<Constraint>& constraint, const Field& u, Part part) {
  Field v = constraint->make_field();
  Projector(constraint, {.tolerance = 1e-12}).project(u, v, {.balance = true});
  return (part == Part::gradient ? constraint->norm().of(v, 1) : constraint->distance(u, v, 1)) /
         constraint->norm().of(u, 1);
}

double error(const Setting& setting, Part part, Index n) {
  const Domain domain(Comm::world(),
                      unit_box({n, n + n / 4}, setting.location, setting.side, setting.spacing));
  return error(std::make_shared<GridConstraint>(domain, setting.scheme, by_volumes),
               domain.make_field(manufactured(setting.side, part)), part);
}

double mesh_order(CellType type, Location location, Side side, Part part, double jitter) {
  const auto error_at = [&](Index n) {
    std::map<std::string, Side> kinds{{"x", side}, {"y", side}};
    Mesh mesh = box_mesh(type, n, jitter, 3);
    for (Point& p : mesh.points) {
      const double bump = 0.06 * std::sin(2 * pi * p[0]) * std::sin(pi * p[1]);
      p = {p[0] + bump, p[1] - bump / 2, p[2]};
    }
    const MeshDomain domain = mesh_domain(mesh, location, kinds);
    return error(std::make_shared<SparseConstraint>(discretise(Comm::world(), domain, by_volumes)),
                 sample(Comm::world(), domain, manufactured(side, part)), part);
  };
  const Index n = shape_of(type).dimension == 2 ? 32 : 10;
  const double order = std::log2(error_at(n) / error_at(2 * n));
  BOOST_TEST_MESSAGE(fmt::format("cell type {} on {}, {}, {}: order {:.2f}", static_cast<int>(type),
                                 name(location), name(side),
                                 part == Part::gradient ? "gradient" : "solenoidal", order));
  return order;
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
  // These ends have several rows that do not sum by parts, which leaves O(h) in a few points.
  const bool has_rough_ends = on_centres || setting.scheme == Scheme::central4;
  return has_rough_ends && setting.side == Side::open && part == Part::gradient ? 1.5 : 2;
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

BOOST_AUTO_TEST_CASE(smooth_fields_converge_on_meshes) {
  using enum CellType;
  for (const CellType type :
       {triangle, quadrilateral, triangle6, tetrahedron, hexahedron, prism, pyramid}) {
    for (const Location location : {Location::nodes, Location::centres}) {
      for (const Side side : {Side::open, Side::wall, Side::noslip, Side::fixed}) {
        const bool is_planar = shape_of(type).dimension == 2;
        if (!is_planar && side != Side::open && type != tetrahedron) continue;
        // One value cannot show the hourglass modes of a larger cell than a simplex. Their share
        // cancels between neighbours only if the mesh is smooth.
        const bool has_hourglass = location == Location::centres && type != triangle &&
                                   type != triangle6 && type != tetrahedron;
        BOOST_TEST(mesh_order(type, location, side, Part::solenoidal, has_hourglass ? 0 : 0.2) >
                   1.7);
        if (is_planar) BOOST_TEST(mesh_order(type, location, side, Part::gradient, 0.2) > 0.8);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(flow_round_a_cylinder_converges_at_its_edge) {
  for (const auto& [scheme, location] :
       {std::pair(Scheme::staggered, Location::faces), {Scheme::central2, Location::centres}}) {
    for (const CellState inside : {CellState::outside, CellState::solid}) {
      const auto error_at = [&, scheme = scheme, location = location](Index n) {
        const Domain domain(Comm::world(), unit_box({n, n}, location, Side::open));
        const auto offset = [](const Point& p) {
          return std::complex(p[0] - 0.47, p[1] - 0.52) / 0.2;
        };
        Slab states(domain.comm(), domain.grid().shape());
        evaluate(
            [&](int /*c*/, const Point& p) {
              return std::abs(offset(p)) < 1 ? static_cast<double>(inside) : 0;
            },
            0, domain.grid(), {domain.grid().axes[0].points(), domain.grid().axes[1].points()},
            states);
        const Field u = domain.make_field([&](int c, const Point& p) {
          // The curl of (r² − 1)² sin y, which sticks to the cylinder.
          const auto [x, y] = std::pair(offset(p).real(), offset(p).imag());
          const double ring = x * x + y * y - 1;
          return c == 0 ? 4 * y * ring * std::sin(y) + ring * ring * std::cos(y)
                        : -4 * x * ring * std::sin(y);
        });
        GridObstacles obstacles(&states);
        obstacles.walls.surface = Surface::staircase;
        return error(
            std::make_shared<SparseConstraint>(discretise(domain, scheme, obstacles, by_volumes)),
            u, Part::solenoidal);
      };
      const double order = std::log2(error_at(40) / error_at(160)) / 2;
      BOOST_TEST_MESSAGE(fmt::format("{} round a {}: order {:.2f}", name(scheme),
                                     inside == CellState::solid ? "solid" : "mask", order));
      BOOST_TEST(order > (inside == CellState::solid ? 1 : 1.8));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
