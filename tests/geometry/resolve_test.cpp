#include "divfree/geometry/resolve.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include <boost/test/unit_test.hpp>

#include "divfree/base/error.hpp"
#include "divfree/geometry/geometry.hpp"

namespace divfree::test {
namespace {

NumberArray line(Index size, const std::function<double(double)>& at,
                 NumberType type = NumberType::float64) {
  NumberArray array{.shape = {size}, .type = type, .name = "x"};
  for (Index i = 0; i < size; ++i) array.values.push_back(at(static_cast<double>(i)));
  return array;
}

FieldShape vector_on(const std::string& space, const Shape& shape, int components = 2) {
  return {FieldKind::vector, space, std::vector(components, FieldShape::Component{shape, "u"})};
}

bool is_uniform(const NumberArray& x) {
  GeometrySpec spec;
  spec.coords = std::vector{x, x};
  const Index size = x.shape[0];
  return resolve(spec, vector_on("xy", {size, size, 1})).geometry.grid.axes[0].is_uniform();
}

bool refuses(const GeometrySpec& spec, const FieldShape& field, std::string_view words) {
  try {
    static_cast<void>(resolve(spec, field));
  } catch (const Error& error) {
    return std::string_view(error.what()).find(words) != std::string_view::npos;
  }
  return false;
}

double total_volume(const Geometry& geometry) {
  const auto volumes = geometry.volumes().values();
  return geometry.comm().sum(std::reduce(volumes.begin(), volumes.end()));
}

BOOST_AUTO_TEST_SUITE(resolving)

BOOST_AUTO_TEST_CASE(rounding_leaves_an_axis_uniform_and_slight_stretching_does_not) {
  constexpr double step = std::numbers::pi / 24;
  BOOST_TEST(is_uniform(line(48, [](double i) { return std::round(i * step * 1e6) / 1e6; })));
  BOOST_TEST(is_uniform(line(48, [](double i) { return std::round(i * step * 1e4) / 1e4; })));
  BOOST_TEST(is_uniform(line(
      48, [](double i) { return static_cast<float>(1000 + i * step); }, NumberType::float32)));
  BOOST_TEST(!is_uniform(line(48, [](double i) { return i * step * (1 + 1e-6 * i); })));
}

BOOST_AUTO_TEST_CASE(lists_are_in_xyz_order_whatever_the_order_of_the_axes) {
  GeometrySpec spec;
  spec.coords = std::vector{line(4, [](double i) { return i * i; }),
                            line(6, [](double i) { return 10 - 2 * i; })};
  spec.location = Location::centres;
  spec.bc = parse_side_kinds("wall,x+=open");
  const Resolution found = resolve(spec, vector_on("zx", {5, 4, 1}, 3));
  const Grid& grid = found.geometry.grid;

  BOOST_TEST(grid.axes[0].points() == (std::vector{1.0, 3.0, 5.0, 7.0, 9.0}));
  BOOST_TEST(grid.axes[1].points() == (std::vector{0.0, 1.0, 4.0, 9.0}));
  BOOST_TEST((found.reversed == std::array{true, false, false}));
  BOOST_TEST(found.components == (std::vector{2, 0}));
  BOOST_TEST(found.third_component.value() == 1);
  BOOST_TEST(describe_sides(found.geometry) == "x-=wall,x+=open,z=wall");
}

BOOST_AUTO_TEST_CASE(one_more_value_along_each_own_axis_means_faces) {
  GeometrySpec spec;
  spec.spacing = std::vector{0.5, 2.0};
  const ResolvedGeometry geometry =
      resolve(spec, {FieldKind::vector, "xy", {{{5, 3, 1}, "u"}, {{4, 4, 1}, "v"}}}).geometry;
  BOOST_TEST((geometry.scheme == Scheme::staggered));
  BOOST_TEST(total_volume(Geometry(Comm::world(), geometry)) == 2.0 * 6.0);
}

BOOST_AUTO_TEST_CASE(a_lattice_of_points_is_a_grid_until_it_is_shuffled) {
  std::vector<std::array<double, 2>> points;
  for (int j = 0; j < 5; ++j) {
    for (int i = 0; i < 7; ++i) points.push_back({1e3 + 0.5 * i, 0.5 * j});
  }
  const auto resolve_points = [&] {
    NumberArray array{.shape = {35, 2}};
    for (const auto& [x, y] : points) array.values.insert(array.values.end(), {x, y});
    GeometrySpec spec;
    spec.points = array;
    return resolve(spec, vector_on("p", {35, 1, 1}));
  };
  const Resolution grid = resolve_points();
  BOOST_TEST(grid.space == "yx");
  BOOST_TEST((grid.unflattened == Shape{5, 7, 1}));

  std::ranges::rotate(points, points.begin() + 3);
  const Resolution mesh = resolve_points();
  BOOST_TEST(mesh.geometry.mesh.has_value());
  for (const Resolution* found : {&grid, &mesh}) {
    BOOST_TEST(total_volume(Geometry(Comm::world(), found->geometry)) == 3.0 * 2.0,
               boost::test_tools::tolerance(1e-9));
  }
}

BOOST_AUTO_TEST_CASE(what_would_change_the_answer_is_not_guessed) {
  const FieldShape field = vector_on("xy", {8, 8, 1});
  GeometrySpec spec;
  BOOST_TEST(refuses(spec, field, "spacing of the grid is unknown"));
  spec.spacing = std::vector{1.0};
  BOOST_TEST(refuses(spec, vector_on("xy", {8, 8, 1}, 4), "4 components"));
  spec.bc = parse_side_kinds("y=wall");
  BOOST_TEST(refuses(spec, field, "where the values sit"));
  spec.bc = parse_side_kinds("z=periodic");
  BOOST_TEST(refuses(spec, field, "does not have"));
  spec.bc = parse_side_kinds("x=periodic");
  BOOST_TEST(resolve(spec, field).geometry.undecided_ends == std::vector{0});
}

BOOST_AUTO_TEST_CASE(named_sides_overrule_only_what_they_contradict) {
  const SideKinds said = parse_side_kinds("x=periodic,y-=wall,y+=noslip,solid=wall");
  const auto merged = [&](std::string_view text) {
    return text_of(merge_sides(parse_side_kinds(text), said));
  };
  BOOST_TEST(merged("y+=open") == "solid=wall,x=periodic,y+=open,y-=wall");
  BOOST_TEST(merged("x-=fixed,y=open") == "solid=wall,x-=fixed,y=open");
  BOOST_TEST(merged("open") == "open,solid=wall");
}

BOOST_AUTO_TEST_CASE(obstacles_take_their_volume_away_and_say_when_they_move) {
  GeometrySpec spec;
  spec.spacing = std::vector{0.5};
  spec.location = Location::centres;
  spec.solid = Threshold{Threshold::Relation::less, 0};
  Geometry geometry(Comm::world(), resolve(spec, vector_on("xy", {8, 4, 1})).geometry);
  Slab distance(Comm::world(), {8, 4, 1});
  const auto move_wall_to = [&](double wall) {
    for (Index p = 0; p < distance.size(); ++p)
      distance.values()[p] = geometry.position(p)[0] - wall;
    return geometry.use_obstacles(nullptr, &distance);
  };

  BOOST_TEST(move_wall_to(1.0));
  BOOST_TEST(total_volume(geometry) == 3.0 * 2.0);
  BOOST_TEST(!move_wall_to(1.0));
  BOOST_TEST(move_wall_to(1.1));  // The same cells are solid, but the cut is elsewhere.
  BOOST_TEST(move_wall_to(2.0));
  BOOST_TEST(total_volume(geometry) == 2.0 * 2.0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
