#include <cmath>

#include <boost/test/unit_test.hpp>

#include "divfree/geometry/vector3.hpp"
#include "support/fields.hpp"
#include "support/meshes.hpp"

namespace divfree::test {
namespace {

using namespace vector3;

BOOST_AUTO_TEST_SUITE(mesh_domains)

// Faces that neighbours cut differently would count as boundary, and add to its area.
BOOST_AUTO_TEST_CASE(every_cell_type_splits_conformingly) {
  for (const CellShape& shape : cell_shapes()) {
    for (const Location location : {Location::nodes, Location::centres}) {
      BOOST_TEST_CONTEXT("type " << static_cast<int>(shape.type) << " on " << name(location)) {
        const MeshDomain domain = mesh_domain(box_mesh(shape.type, 3, 0.1, 1), location, {});
        double volume = 0;
        std::vector<bool> used(domain.mesh.points.size());
        for (const Simplex& simplex : domain.simplices) {
          BOOST_TEST_REQUIRE(signed_volume(domain.mesh, simplex) > 0);
          volume += signed_volume(domain.mesh, simplex);
          for (const Index node : domain.corners(simplex)) used[node] = true;
        }
        BOOST_TEST(std::abs(volume - 1) < 1e-12);
        BOOST_TEST((location == Location::centres || std::ranges::count(used, false) == 0));
        std::map<std::string, Point> areas;
        for (const BoundaryFace& face : domain.boundary) {
          Point& sum = areas[domain.sides[face.side].name];
          sum = sum + face.area;
        }
        BOOST_TEST(std::ssize(areas) == 2 * shape.dimension);
        BOOST_TEST(length(areas["x-"] - Point{-1, 0, 0}) < 1e-12);
        BOOST_TEST(length(areas["y+"] - Point{0, 1, 0}) < 1e-12);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_cell_pushed_inside_out_keeps_the_total_volume) {
  Mesh mesh = box_mesh(CellType::triangle, 8, 0, 1);
  *std::ranges::find(mesh.points, Point{0.5, 0.5, 0}) = {0.66, 0.5, 0};
  const MeshDomain domain = mesh_domain(mesh, Location::nodes, {});
  double volume = 0;
  double least = 0;
  for (const Simplex& simplex : domain.simplices) {
    volume += signed_volume(domain.mesh, simplex);
    least = std::min(least, signed_volume(domain.mesh, simplex));
  }
  BOOST_TEST(least < 0);
  BOOST_TEST(std::abs(volume - 1) < 1e-12);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
