#include "divfree/geometry/point_tree.hpp"

#include <random>

#include <boost/test/unit_test.hpp>

#include "divfree/geometry/vector3.hpp"

namespace divfree::test {
namespace {

using namespace vector3;

BOOST_AUTO_TEST_SUITE(point_tree)

BOOST_AUTO_TEST_CASE(finds_the_nearest_points_of_two_flat_walls) {
  std::mt19937 generator(0);
  std::uniform_real_distribution<double> uniform;
  const auto anywhere = [&] {
    return Point{uniform(generator), uniform(generator), uniform(generator)};
  };
  for (const int count : {0, 1, 5, 700}) {
    std::vector<Point> points(count);
    for (int k = 0; k < count; ++k) (points[k] = anywhere()).at(k % 2) = 0;
    const PointTree tree(points);
    for (int trial = 0; trial < 100; ++trial) {
      const Point place = anywhere();
      const double reach = trial % 2 == 0 ? INFINITY : 0.3;
      const std::size_t most = 1 + trial / 2;
      std::vector<PointTree::Neighbour> expected;
      for (int k = 0; k < count; ++k) {
        if (length(place - points[k]) < reach) expected.emplace_back(length(place - points[k]), k);
      }
      std::ranges::sort(expected);
      expected.resize(std::min(expected.size(), most));
      BOOST_CHECK(tree.nearest(place, most, reach) == expected);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
