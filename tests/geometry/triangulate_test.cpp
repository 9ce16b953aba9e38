#include "divfree/geometry/triangulation/triangulate.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <random>

#include <Eigen/LU>
#include <boost/test/unit_test.hpp>

#include "support/fields.hpp"

namespace divfree::test {
namespace {

using Points = std::vector<Point>;
using std::numbers::pi;

/// Random points in the unit square or cube.
Points scattered(int dimension, int count, int seed = 1) {
  std::mt19937_64 random(seed);
  Points points(count);
  for (Point& p : points) {
    for (int a = 0; a < dimension; ++a) p[a] = static_cast<double>(random() >> 11) * 0x1p-53;
  }
  return points;
}

Points lattice(int dimension, int cells) {
  Points points;
  for (int i = 0; i <= cells; ++i) {
    for (int j = 0; j <= cells; ++j) {
      for (int k = 0; k <= (dimension == 3 ? cells : 0); ++k) {
        points.push_back({1.0 * i / cells, 1.0 * j / cells, 1.0 * k / cells});
      }
    }
  }
  return points;
}

Points join(Points a, const Points& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// Random points inside and on the sides, and the corners.
Points box(int dimension, int inside, int on_sides) {
  Points sides = scattered(dimension, on_sides, 2);
  for (int i = 0; i < on_sides; ++i) sides[i][i / 2 % dimension] = i % 2;
  return join(join(scattered(dimension, inside), sides), lattice(dimension, 1));
}

/// Empties a ball in the middle, and spreads points evenly over its wall.
Points with_hole(int dimension, Points points, double radius, int on_wall) {
  const double middle = dimension == 3 ? 0.5 : 0;
  std::erase_if(
      points, [&](Point p) { return std::hypot(p[0] - 0.5, p[1] - 0.5, p[2] - middle) < radius; });
  for (int i = 0; i < on_wall; ++i) {
    const double z = dimension == 3 ? (2 * i + 1.0) / on_wall - 1 : 0;
    const double angle = 2 * pi * i * (dimension == 3 ? std::numbers::phi : 1.0 / on_wall);
    const double r = radius * std::sqrt(1 - z * z);
    points.push_back({0.5 + r * std::cos(angle), 0.5 + r * std::sin(angle), middle + radius * z});
  }
  return points;
}

struct Survey {
  double volume = 0;
  double surface = 0;
  Index boundaries = 0;  ///< The number of connected pieces of the boundary.
};

/// Also checks that the simplices conform, and that nearly all points have volume around them.
Survey survey(int dimension, const Points& points) {
  const Mesh mesh = triangulate(dimension, points);
  BOOST_TEST_REQUIRE(mesh.triangulated);
  BOOST_TEST((mesh.points == points));
  const auto edges = [&](std::span<const Index> nodes) {
    Eigen::MatrixXd rows(nodes.size() - 1, dimension);
    for (Index k = 0; k < rows.rows(); ++k) {
      for (int a = 0; a < dimension; ++a)
        rows(k, a) = points[nodes[k + 1]][a] - points[nodes[0]][a];
    }
    return rows;
  };
  Survey result;
  std::map<Index, double> around;
  std::map<std::vector<Index>, std::vector<bool>> faces;
  double least = 0;
  for (Index c = 0; c < mesh.cell_count(); ++c) {
    const auto cell = mesh.cell(c);
    const double volume = edges(cell).determinant() / (dimension == 2 ? 2 : 6);
    result.volume += volume;
    least = std::min(least, volume);
    for (int k = 0; k <= dimension; ++k) {
      around[cell[k]] += volume;
      std::vector<Index> face(cell.begin(), cell.end());
      face.erase(face.begin() + k);
      int swaps = k;
      for (int i = 0; i < dimension; ++i) {
        for (int j = 0; j < i; ++j) swaps += face[j] > face[i];
      }
      std::ranges::sort(face);
      faces[face].push_back(swaps % 2 == 0);
    }
  }
  BOOST_TEST(least > -1e-8 * result.volume);
  BOOST_TEST(std::ranges::all_of(around, [](auto node) { return node.second > 0; }));
  BOOST_TEST(around.size() > 0.99 * points.size());

  std::map<Index, Index> parents;
  const auto root = [&](Index i) {
    while (parents.try_emplace(i, i).first->second != i) i = parents[i];
    return i;
  };
  bool conforming = true;
  for (const auto& [face, turns] : faces) {
    if (turns.size() > 1) {
      conforming = conforming && turns.size() == 2 && turns[0] != turns[1];
      continue;
    }
    const Eigen::MatrixXd rows = edges(face);
    result.surface +=
        std::sqrt(std::abs((rows * rows.transpose()).determinant())) / (dimension - 1);
    const Index first = root(face[0]);
    for (const Index node : face) parents[root(node)] = first;
  }
  BOOST_TEST(conforming);
  result.boundaries = std::ranges::count_if(parents, [](auto p) { return p.first == p.second; });
  return result;
}

BOOST_AUTO_TEST_SUITE(point_clouds)

BOOST_AUTO_TEST_CASE(sampled_sides_are_the_boundary) {
  for (const int dimension : {2, 3}) {
    for (const int on_sides : {60, 600, 3000}) {
      const Survey found = survey(dimension, box(dimension, 2000, on_sides));
      BOOST_TEST(std::abs(found.volume - 1) < 1e-9);
      BOOST_TEST(std::abs(found.surface - 2 * dimension) < 1e-6);
    }
  }
}

BOOST_AUTO_TEST_CASE(chance_gaps_are_not_holes) {
  for (const int dimension : {2, 3}) {
    const Survey bare = survey(dimension, scattered(dimension, 5000));
    BOOST_TEST(bare.boundaries == 1);
    BOOST_TEST(bare.volume > 0.9);

    Points thinned = lattice(dimension, dimension == 2 ? 60 : 14);
    std::mt19937 random(1);
    std::erase_if(thinned, [&](Point) { return random() % 10 < 3; });
    BOOST_TEST(survey(dimension, thinned).boundaries == 1);

    Points patch = scattered(dimension, 1000, 3);
    for (Point& p : patch) {
      for (int a = 0; a < dimension; ++a) p[a] = 0.4 + 0.2 * p[a];
    }
    BOOST_TEST(survey(dimension, join(box(dimension, 1500, 300), patch)).boundaries == 1);
  }
}

BOOST_AUTO_TEST_CASE(holes_stay_open) {
  for (const Points& points : {box(2, 3000, 200), lattice(2, 40)}) {
    const Survey found = survey(2, with_hole(2, points, 0.12, 100));
    BOOST_TEST(found.boundaries == 2);
    BOOST_TEST(std::abs(found.volume - (1 - pi * 0.12 * 0.12)) < 3e-4);
  }
  for (const Points& points : {box(3, 4000, 1000), lattice(3, 13)}) {
    const Survey found = survey(3, with_hole(3, points, 0.25, 400));
    BOOST_TEST(found.boundaries == 2);
    BOOST_TEST(std::abs(found.volume - (1 - pi / 48)) < 2e-3);
  }
  BOOST_TEST(survey(2, with_hole(2, scattered(2, 3000), 0.12, 0)).boundaries == 2);
}

BOOST_AUTO_TEST_CASE(notches_stay_open) {
  for (const int dimension : {2, 3}) {
    Points points = lattice(dimension, dimension == 2 ? 40 : 12);
    std::erase_if(points, [](Point p) { return p[0] > 0.5 && p[1] > 0.5; });
    for (Point& p : points) p = {0.6 * p[0] - 0.8 * p[1], 0.8 * p[0] + 0.6 * p[1], p[2]};
    const Survey found = survey(dimension, points);
    BOOST_TEST(found.boundaries == 1);
    BOOST_TEST(std::abs(found.volume - 0.75) < 5e-3);
  }
}

BOOST_AUTO_TEST_CASE(graded_rings_fill_an_annulus) {
  Points points;
  double radius = 0;
  for (int ring = 0; ring < 40; ++ring) {
    radius = 1 + 1e-3 * (std::pow(1.3, ring) - 1);
    for (int i = 0; i < 60; ++i) {
      points.push_back({radius * std::cos(i * pi / 30), radius * std::sin(i * pi / 30), 7});
    }
  }
  const Survey found = survey(2, points);
  BOOST_TEST(found.boundaries == 2);
  BOOST_TEST(std::abs(found.volume - (radius * radius - 1) * 30 * std::sin(pi / 30)) < 1e-6);
}

BOOST_AUTO_TEST_CASE(a_far_thin_channel_in_float32_is_filled) {
  Points points = box(2, 4000, 600);
  for (Point& p : points) {
    p[0] = std::round((1024 + 100 * p[0]) * 0x1p13) * 0x1p-13;
    p[1] = std::round((1024 + p[1]) * 0x1p13) * 0x1p-13;
  }
  const Survey found = survey(2, points);
  BOOST_TEST(std::abs(found.volume - 100) < 1e-3);
  BOOST_TEST(std::abs(found.surface - 202) < 1e-3);
}

BOOST_AUTO_TEST_CASE(lattices_keep_their_cells) {
  for (const int dimension : {2, 3}) {
    Points points = lattice(dimension, 10);
    std::erase_if(points, [](Point p) { return p[0] > 0.5 && p[1] > 0.5; });
    for (Index i = 0; i < std::ssize(points); ++i) points[i][0] *= 1 + 5e-8 * (i % 3);
    const Mesh mesh = triangulate(dimension, points);
    BOOST_TEST(!mesh.triangulated);
    BOOST_TEST(std::ranges::count(mesh.types, CellType::triangle) == (dimension == 2 ? 1 : 0));
    BOOST_TEST(mesh.cell_count() == (dimension == 2 ? 76 : 750));
    const Points vtk{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0},
                     {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}};
    for (int k = 0; k < 1 << dimension; ++k) {
      for (int a = 0; a < 3; ++a) {
        BOOST_TEST(std::abs(10 * points[mesh.cell(0)[k]][a] - vtk[k][a]) < 1e-6);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(order_and_duplicates_change_nothing) {
  for (const int dimension : {2, 3}) {
    for (const int on_wall : {0, 50}) {
      const Points points = with_hole(dimension, lattice(dimension, 10), 0.23, on_wall);
      Points shuffled = points;
      std::ranges::shuffle(shuffled, std::mt19937(1));
      const Mesh a = triangulate(dimension, points);
      const Mesh b = triangulate(dimension, join(shuffled, points));
      BOOST_TEST(std::ranges::max(b.nodes) < std::ssize(points));
      BOOST_TEST(std::ranges::equal(a.nodes, b.nodes,
                                    [&](Index i, Index j) { return a.points[i] == b.points[j]; }));
    }
  }
}

BOOST_AUTO_TEST_CASE(one_simplex_is_enough) {
  BOOST_TEST(std::abs(survey(2, {{0, 0, 0}, {2, 1, 0}, {1, 2, 0}}).volume - 1.5) < 1e-12);
  BOOST_TEST(std::abs(survey(3, {{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, 3}}).volume - 1) < 1e-12);
}

BOOST_AUTO_TEST_CASE(refusals_name_the_cause) {
  const auto message = [](int dimension, const Points& points) {
    return refusal([&] { static_cast<void>(triangulate(dimension, points)); });
  };
  BOOST_TEST(mentions(message(2, {}), "0 points fill no area"));
  BOOST_TEST(mentions(message(3, Points(9, {1, 2, 3})), "coincide"));
  Points points = scattered(2, 50);
  for (Point& p : points) p[2] = static_cast<float>(p[0] + p[1]);
  BOOST_TEST(mentions(message(3, points), "in a plane"));
  for (Point& p : points) p = {p[0], 3 * p[0], 0};
  BOOST_TEST(mentions(message(2, points), "on a line"));
  points[7][1] = std::nan("");
  BOOST_TEST(mentions(message(2, points), "y of point 7"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
