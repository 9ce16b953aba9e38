// Exact and nearest at once: the dense solution has D v = 0 by matrices of its own.

#include "support/dense.hpp"

#include <boost/test/unit_test.hpp>

#include "divfree/enforce/projection/projector.hpp"
#include "divfree/operators/grid/grid_constraint.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "support/fields.hpp"
#include "support/problems.hpp"

namespace divfree::test {
namespace {

std::vector<double> projected(const std::shared_ptr<Constraint>& constraint, int seed) {
  Field v = constraint->make_field();
  Projector(constraint, {.tolerance = 1e-12})
      .project(noise(constraint->make_field(), seed), v, {.balance = true});
  return flatten(v);
}

/// The ranks take turns at the dense solution.
double difference_in_turn(int seed, const std::vector<double>& v,
                          const std::function<std::vector<double>()>& expected) {
  const Comm comm = Comm::world();
  return comm.max(seed % comm.size() == comm.rank() ? largest_difference(v, expected()) : 0);
}

BOOST_AUTO_TEST_SUITE(dense)

BOOST_AUTO_TEST_CASE(boxes_equal_least_squares) {
  for (const int seed : seeds(600)) {
    const GridCase one = random_case(seed);
    const Domain domain(Comm::world(), one.grid);
    const std::vector<double> u = flatten(noise(domain.make_field(), seed));
    const auto constraint = std::make_shared<GridConstraint>(
        domain, one.scheme,
        seed % 2 == 0 ? by_volumes : CorrectionOptions{Norm::points, {false, false}});
    Field factors = domain.make_field([](int /*c*/, const Point& /*point*/) { return 1.0; });
    constraint->norm().multiply_by_weights(factors);
    GridConstraint(domain, one.scheme, by_volumes).norm().divide_by_weights(factors);
    const std::vector<double> weights = flatten(factors);
    BOOST_TEST(difference_in_turn(seed, projected(constraint, seed),
                                  [&] { return dense_projection(one, u, weights); }) < 1e-9,
               seed << ": " << one);
  }
}

BOOST_AUTO_TEST_CASE(media_equal_least_squares_in_the_mass_flux) {
  for (const int seed : seeds(300)) {
    const GridCase one = random_case(seed);
    if (one.grid.location == Location::faces ||
        std::ranges::any_of(one.grid.axes, &Axis::repeated_end))
      continue;
    const Domain domain(Comm::world(), one.grid);
    const Slab density =
        positive_noise(domain.comm(), one.grid.shape(), seed % 2 == 0 ? 1.2 : 30, seed);
    const Slab weight = positive_noise(domain.comm(), one.grid.shape(), 2, seed + 1);
    const auto constraint =
        std::make_shared<SparseConstraint>(discretise(domain, one.scheme, nullptr, by_volumes));
    constraint->set_medium(&density, &weight);
    std::vector<double> result = projected(constraint, seed);
    std::vector<double> flux = flatten(noise(domain.make_field(), seed));
    const std::vector<double> rho = flatten(density);
    const std::vector<double> omega = flatten(weight);
    std::vector<double> factors(flux.size());
    for (std::size_t i = 0; i < flux.size(); ++i) {
      flux[i] *= rho[i % rho.size()];
      result[i] *= rho[i % rho.size()];
      factors[i] = omega[i % rho.size()] / rho[i % rho.size()];
    }
    BOOST_TEST(difference_in_turn(seed, result,
                                  [&] { return dense_projection(one, flux, factors); }) < 1e-7,
               seed << ": " << one);
  }
}

BOOST_AUTO_TEST_CASE(a_mask_that_hides_nothing_changes_nothing) {
  for (const int seed : seeds(500)) {
    const GridCase one = random_case(seed);
    if (one.scheme == Scheme::spectral || one.scheme == Scheme::central4) continue;
    const Domain domain(Comm::world(), one.grid);
    const Slab fluid(domain.comm(), one.grid.shape());
    const std::vector<double> masked =
        projected(std::make_shared<SparseConstraint>(discretise(domain, one.scheme, &fluid)), seed);
    BOOST_TEST(
        largest_difference(
            masked, projected(std::make_shared<GridConstraint>(domain, one.scheme), seed)) < 1e-8,
        seed << ": " << one);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
