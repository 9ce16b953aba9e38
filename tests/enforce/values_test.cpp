// The blends, the symmetries and the figures of enforce_values, against closed forms.

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/enforce/values/active_values.hpp"
#include "divfree/enforce/values/value_summary.hpp"
#include "support/fields.hpp"
#include "support/grids.hpp"
#include "support/meshes.hpp"

namespace divfree::test {
namespace {

/// The fade as the manual gives it.
double phi(double s) {
  return s >= 1 ? 0 : 1 - 10 * std::pow(s, 3) + 15 * std::pow(s, 4) - 6 * std::pow(s, 5);
}

Geometry grid_geometry(const Grid& grid) { return {Comm::world(), ResolvedGeometry(grid)}; }

Geometry mesh_geometry(double jitter, const std::map<std::string, Side>& sides) {
  const MeshDomain domain =
      mesh_domain(box_mesh(CellType::triangle, 8, jitter, 2), Location::nodes, sides);
  return {Comm::world(), ResolvedGeometry(std::make_shared<const MeshDomain>(domain))};
}

Field sampled(const Geometry& geometry, int components, const Formula& formula) {
  Field field = inactive_marks(geometry, components);
  for (int c = 0; c < components; ++c) {
    for (Index p = 0; p < field[c].size(); ++p)
      field[c].values()[p] = formula(c, geometry.position(p));
  }
  return field;
}

Field constant(const Geometry& geometry, double value) {
  return sampled(geometry, 1, [&](int, const Point&) { return value; });
}

ValueConditions conditions(const Geometry& geometry, const ValueSpec& spec, int components = 1) {
  return {spec,
          geometry.resolved(),
          {.components = components, .has_time_axis = true, .times_known = true}};
}

Field enforced(const Geometry& geometry, const ValueSpec& spec, const Field& u,
               const FrameSetting& setting = {}) {
  Field v = copy_of(u);
  ValueEnforcer(geometry, conditions(geometry, spec, static_cast<int>(u.size()))).apply(v, setting);
  return v;
}

BOOST_AUTO_TEST_SUITE(values)

// An error of 1 on every side leaves the product of what each axis leaves of it.
BOOST_AUTO_TEST_CASE(a_box_blends_its_sides_by_transfinite_interpolation) {
  const Geometry geometry =
      grid_geometry(unit_box({13, 10}, Location::nodes, Side::open, Spacing::chebyshev));
  const auto left = [](double x) { return 1 - phi(x / 0.3) - phi((1 - x) / 0.3); };
  const Field u = sampled(geometry, 1, [](int, const Point& x) { return x[0] * x[1] + 1; });
  const Field wanted = sampled(
      geometry, 1, [&](int, const Point& x) { return x[0] * x[1] + left(x[0]) * left(x[1]); });
  const Field v = enforced(geometry, {.boundary = "x*y", .blend = 0.3}, u);
  BOOST_TEST(largest_difference(v, wanted) < 1e-14);
  BOOST_TEST(largest_difference(enforced(geometry, {.boundary = "x*y"}, v), v) < 1e-15);
}

BOOST_AUTO_TEST_CASE(the_components_of_a_vector_follow_x_and_y_in_any_order_of_axes) {
  Grid grid = unit_box({7, 6}, Location::centres, Side::open, Spacing::smooth);
  std::swap(grid.axes[0], grid.axes[1]);
  const Geometry geometry = grid_geometry(grid);
  // Component 0 points along axis 0, which is y. Linear values are extrapolated exactly.
  const Field u =
      sampled(geometry, 2, [](int c, const Point& x) { return c == 0 ? 5 - x[0] : 2 * x[1]; });
  BOOST_TEST(largest_difference(enforced(geometry, {.boundary = "2*y,5-x"}, u), u) < 1e-14);
}

BOOST_AUTO_TEST_CASE(repeated_periodic_ends_meet_halfway) {
  Axis axis = Axis::uniform(0, 21, 0.05);
  axis.sides.fill(Side::periodic);
  axis.repeated_end = true;
  const Geometry geometry = grid_geometry({Location::nodes, {axis}});
  const Field u = sampled(geometry, 1, [](int, const Point& x) { return x[0]; });
  const Field wanted = sampled(geometry, 1, [](int, const Point& x) {
    return x[0] + (phi(4 * x[0]) - phi(4 - 4 * x[0])) / 2;
  });
  BOOST_TEST(largest_difference(enforced(geometry, {}, u), wanted) < 1e-14);
}

BOOST_AUTO_TEST_CASE(the_factors_are_the_linear_part_of_the_blend) {
  Grid grid = unit_box({9, 8, 7}, Location::centres, Side::open, Spacing::smooth);
  grid.axes[0].sides[1] = Side::fixed;
  grid.axes[2].sides.fill(Side::fixed);
  const Geometry geometry = grid_geometry(grid);
  const Field u = noise(constant(geometry, 0), 1);
  Field product = constant(geometry, 0);
  TensorProduct(Comm::world(), blend_factors(geometry, {.has_boundary = true, .width = 0.7}))
      .apply(u[0], product[0]);
  const Field v = enforced(geometry, {.boundary = "0", .blend = 0.7}, u);
  BOOST_TEST(largest_difference(v, u) > 0.1);
  BOOST_TEST(largest_difference(v, product) < 1e-13);
}

BOOST_AUTO_TEST_CASE(a_mesh_fades_with_the_distance_to_its_fixed_side) {
  const Geometry geometry = mesh_geometry(0, {{"x+", Side::fixed}});
  const Field wanted =
      sampled(geometry, 1, [](int, const Point& x) { return 1 - phi(2 - 2 * x[0]); });
  const Field v = enforced(geometry, {.boundary = "0", .blend = 0.5}, constant(geometry, 1));
  BOOST_TEST(largest_difference(v, wanted) < 1e-14);
}

BOOST_AUTO_TEST_CASE(a_fixed_mask_fades_with_the_distance_to_its_edge) {
  ResolvedGeometry resolved(unit_box({21, 21}, Location::nodes, Side::open));
  resolved.mask.emplace();
  resolved.mask_edge = Side::fixed;
  Geometry geometry(Comm::world(), resolved);
  Slab mask(Comm::world(), resolved.scalar_shape());
  for (Index p = 0; p < mask.size(); ++p) mask.values()[p] = mask.index_of(p)[0] < 4 ? 0 : 1;
  geometry.use_obstacles(&mask, nullptr);
  Field v = enforced(geometry, {.boundary = "0"}, constant(geometry, 1));
  // The values outside the mask are NaN, which is replaced here so that it can be compared.
  for (double& value : v[0].values()) value = std::isnan(value) ? -7 : value;
  const Field wanted = sampled(geometry, 1, [](int, const Point& x) {
    return x[0] < 0.19 ? -7 : 1 - phi(std::abs(x[0] - 0.2) / 0.25);
  });
  BOOST_TEST(largest_difference(v, wanted) < 1e-13);
}

BOOST_AUTO_TEST_CASE(the_first_frames_correction_fades_in_time) {
  const Geometry geometry = grid_geometry(unit_box({6}, Location::nodes, Side::open));
  const Field first = constant(geometry, 1);
  const FrameSetting setting{.time = {.index = 2, .now = 11, .first = 10, .last = 18},
                             .first = &first};
  const Field v =
      enforced(geometry, {.initial = "t*x", .blend_time = 0.5}, constant(geometry, 3), setting);
  const Field wanted =
      sampled(geometry, 1, [](int, const Point& x) { return 3 + phi(0.25) * (10 * x[0] - 1); });
  BOOST_TEST(largest_difference(v, wanted) < 1e-14);
}

// About the middle, a mirror in x keeps the part of u that is odd in x, and of v that is even.
BOOST_AUTO_TEST_CASE(a_mirror_keeps_the_symmetric_part_of_a_vector) {
  const Grid grid = unit_box({9, 6}, Location::nodes, Side::open, Spacing::chebyshev);
  for (const bool on_mesh : {false, true}) {
    const Geometry geometry = on_mesh ? mesh_geometry(0, {}) : grid_geometry(grid);
    const Field u =
        sampled(geometry, 2, [](int, const Point& x) { return std::exp(x[0] - 0.5) * x[1]; });
    const Field wanted = sampled(geometry, 2, [](int c, const Point& x) {
      return (c == 0 ? std::sinh(x[0] - 0.5) : std::cosh(x[0] - 0.5)) * x[1];
    });
    BOOST_TEST(largest_difference(enforced(geometry, {.symmetry = "x"}, u), wanted) < 1e-14);
  }
}

BOOST_AUTO_TEST_CASE(symmetrising_is_an_orthogonal_projection_and_exact) {
  const Geometry geometry = grid_geometry(unit_box({5, 5, 5}, Location::nodes, Side::open));
  const ValueSpec cube{.symmetry = "x,xy,yz"};
  BOOST_TEST(conditions(geometry, cube, 3).group().size() == 48U);
  const Field u = noise(inactive_marks(geometry, 3), 3);
  const Field v = enforced(geometry, cube, u);
  BOOST_TEST(dot(v, v) > 0.01);
  BOOST_TEST(std::abs(dot(u, v) - dot(v, v)) < 1e-13);
  BOOST_TEST(largest_difference(enforced(geometry, cube, v), v) == 0);
}

BOOST_AUTO_TEST_CASE(the_summary_places_a_contradiction) {
  const Geometry geometry = grid_geometry(unit_box({9}, Location::nodes, Side::open));
  const ValueConditions asked = conditions(geometry, {.boundary = "x", .initial = "0"});
  const ValueEnforcer enforcer(geometry, asked);
  const Field u = constant(geometry, 2);
  Field v = copy_of(u);
  std::vector<EnforcedFrame> frames;
  for (const Index t : {0, 1}) {
    const FrameTime time{.index = t, .now = static_cast<double>(t), .first = 0, .last = 1};
    frames.push_back({.figures = enforcer.apply_and_measure(u, v, {time, &u}, {})});
  }
  const ValueSummary summary = summarise_values(asked.asked(), geometry.resolved(), frames,
                                                [](std::size_t f) { return std::to_string(f); });
  const auto& [initial, symmetry, boundary, periodic, neumann] = summary.conditions;
  BOOST_TEST(!summary.is_exact);
  BOOST_TEST((!symmetry && !periodic && !initial.value().contradiction));
  BOOST_TEST(initial.value().before[0] == 2);
  BOOST_TEST((boundary.value().after == std::vector<double>{1, 0}));
  BOOST_TEST((boundary.value().contradiction == Point{1, 0, 0}));
  BOOST_TEST(mentions(summary.notes.at(0), "missed by 1 at (1, 0, 0) in 0"));
  BOOST_TEST(summary.changes[0] == 1);
  BOOST_TEST(summary.largest_change == 2);
}

BOOST_AUTO_TEST_CASE(what_has_no_meaning_is_refused) {
  const auto message = [](const Geometry& geometry, const ValueSpec& spec) {
    return refusal([&] { enforced(geometry, spec, constant(geometry, 1)); });
  };
  const Geometry box = grid_geometry(unit_box({5, 6}, Location::nodes, Side::open));
  BOOST_TEST(mentions(message(box, {}), "nothing to enforce"));
  BOOST_TEST(mentions(message(box, {.boundary = "1/(x<0.9)"}), "not finite at (1, 0, 0)"));
  BOOST_TEST(mentions(message(box, {.symmetry = "xy"}), "cannot be exchanged"));
  BOOST_TEST(mentions(message(box, {.symmetry = "x,x=odd"}), "contradict"));
  BOOST_TEST(mentions(message(mesh_geometry(0.2, {}), {.symmetry = "x"}), "not symmetric"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
