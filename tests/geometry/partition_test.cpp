#include <algorithm>
#include <cmath>

#include <boost/test/unit_test.hpp>

#include "divfree/base/error.hpp"
#include "divfree/base/lockstep.hpp"
#include "divfree/geometry/partition/shared_mesh.hpp"
#include "support/meshes.hpp"

namespace divfree::test {
namespace {

BOOST_AUTO_TEST_SUITE(partition)

BOOST_AUTO_TEST_CASE(a_rank_holds_little_more_than_its_share_and_the_whole_boundary) {
  const Comm world = Comm::world();
  const MeshDomain whole =
      mesh_domain(box_mesh(CellType::triangle, 80, 0.2, 1), Location::nodes, {{"", Side::noslip}});
  const MeshDomain part = share_mesh(world, whole);
  const auto share =
      static_cast<double>(part.mesh.cell_count()) / static_cast<double>(whole.mesh.cell_count());
  BOOST_TEST(share < 1.0 / world.size() + 0.12);
  BOOST_TEST(part.boundary.size() == whole.boundary.size());

  const std::vector<double> volumes = concatenate(world, part.to_slabs()(part.volumes));
  BOOST_TEST(volumes == whole.volumes, boost::test_tools::per_element());
  Index owned = 0;
  for (Index cell = 0; cell < part.mesh.cell_count(); ++cell)
    owned += part.held_cells().owns(cell) ? 1 : 0;
  BOOST_TEST(number_in_turn(world, owned).second == whole.mesh.cell_count());
}

BOOST_AUTO_TEST_CASE(a_rank_that_fails_between_steps_takes_the_others_with_it) {
  const Comm world = Comm::world();
  constexpr int steps = 2;
  for (int failing = 0; failing <= steps; ++failing) {
    double done = 0;
    const auto work = [&] {
      for (int step = 0; step <= steps; ++step) {
        if (step == failing && world.rank() == world.size() - 1) refuse("at {}", step);
        if (step < steps) in_step(world, [&] { done += world.sum(1); });
      }
    };
    const auto is_that_fault = [&](const Error& error) {
      return error.what() == fmt::format("at {}", failing);
    };
    BOOST_CHECK_EXCEPTION(fail_together_in_steps(world, work), Error, is_that_fault);
    BOOST_TEST(done == failing * world.size());
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
