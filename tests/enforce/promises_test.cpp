// The promises of the projection, each on seeded random grids.

#include <cmath>

#include <boost/test/unit_test.hpp>

#include "divfree/enforce/projector.hpp"
#include "support/dense.hpp"
#include "support/fields.hpp"

namespace divfree::test {
namespace {

const FixedValues balanced{.balance = true};

struct Trial {
  Trial(int number, const Comm& comm)
      : seed(number),
        one(random_case(number)),
        domain(comm, one.grid),
        projector(domain, one.scheme, {.tolerance = 1e-13}),
        u(noise(domain.make_field(), number)) {}

  Field projected(const Field& field, const FixedValues& fixed = balanced) {
    Field result = domain.make_field();
    last = projector.project(field, result, fixed);
    return result;
  }
  [[nodiscard]] Field other() const { return noise(domain.make_field(), seed + 1000); }
  [[nodiscard]] double distance(const Field& a, const Field& b) const {
    return projector.constraint().distance(a, b, 1);
  }

  int seed;
  GridCase one;
  Domain domain;
  Projector projector;
  Field u;
  Projection last;
};

void for_each_trial(int trials, const std::function<void(Trial&)>& check) {
  for (int seed = 0; seed < trials; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed << ": " << random_case(seed)) {
      const std::string message = refusal([&] {
        Trial trial(seed, Comm::world());
        check(trial);
      });
      BOOST_TEST(message == "");
    }
  }
}

BOOST_AUTO_TEST_SUITE(promises)

// Exact and nearest at once: the dense solution has D v = 0 by matrices of its own.
BOOST_AUTO_TEST_CASE(equals_dense_least_squares) {
  for_each_trial(600, [](Trial& trial) {
    const std::vector<double> u = flatten(trial.u);
    const std::vector<double> v = flatten(trial.projected(trial.u));
    const Comm& comm = trial.domain.comm();
    const bool my_turn = trial.seed % comm.size() == comm.rank();
    BOOST_TEST(comm.max(my_turn ? largest_difference(v, dense_projection(trial.one, u)) : 0) <
               1e-9);
    BOOST_TEST(trial.last.after.value <= 1e-13);
    BOOST_TEST(trial.last.passes <= 2);
  });
}

BOOST_AUTO_TEST_CASE(projecting_twice_equals_projecting_once) {
  for_each_trial(300, [](Trial& trial) {
    const Field once = trial.projected(trial.u);
    // A field that is nearly there still goes through the solver, where one that is there does not.
    Field nudged = copy_of(once);
    for (std::size_t c = 0; c < nudged.size(); ++c) {
      nudged[c].add(1e-6, trial.u[c]);
      nudged[c].add(-1e-6, once[c]);
    }
    BOOST_TEST(largest_difference(trial.projected(nudged), once) < 1e-11);
    BOOST_TEST(largest_difference(trial.projected(once, {}), once) < 1e-11);
  });
}

BOOST_AUTO_TEST_CASE(no_admissible_field_gets_further_away) {
  for_each_trial(300, [](Trial& trial) {
    const Field v = trial.projected(trial.u);
    const Field truth = trial.projected(trial.other(), {.field = &v});
    const Field again = trial.projected(trial.u, {.field = &v});
    // Pythagoras is the stronger statement: the correction is orthogonal to every such difference.
    const double legs = std::hypot(trial.distance(again, truth), trial.distance(trial.u, again));
    BOOST_TEST(legs == trial.distance(trial.u, truth), boost::test_tools::tolerance(1e-10));
    BOOST_TEST(trial.distance(v, truth) <= trial.distance(trial.u, truth));
  });
}

BOOST_AUTO_TEST_CASE(adjoint_is_the_transpose) {
  for_each_trial(300, [](Trial& trial) {
    const Field zero = trial.domain.make_field();
    for (const bool given : {false, true}) {
      const Field v = trial.projected(trial.u, {.field = given ? &zero : nullptr, .balance = true});
      Field pulled_back = trial.other();
      trial.projector.apply_adjoint(pulled_back, given);
      BOOST_TEST(std::abs(dot(v, trial.other()) - dot(trial.u, pulled_back)) < 1e-9);
    }
  });
}

BOOST_AUTO_TEST_CASE(self_adjoint_where_held_values_are_zero) {
  for_each_trial(300, [](Trial& trial) {
    const Field zero = trial.domain.make_field();
    Field a = trial.projected(trial.u, {.field = &zero});
    Field b = trial.projected(trial.other(), {.field = &zero});
    trial.projector.constraint().weigh(a, false);
    trial.projector.constraint().weigh(b, false);
    BOOST_TEST(std::abs(dot(a, trial.other()) - dot(b, trial.u)) < 1e-10);
  });
}

BOOST_AUTO_TEST_CASE(result_and_figures_do_not_depend_on_the_ranks) {
  for_each_trial(300, [](Trial& trial) {
    Trial alone(trial.seed, Comm::self());
    BOOST_TEST(largest_difference(trial.projected(trial.u), alone.projected(alone.u)) < 1e-11);
    BOOST_TEST(trial.last.before.value == alone.last.before.value,
               boost::test_tools::tolerance(1e-10));
    BOOST_TEST(std::abs(trial.last.fixed.adjustment - alone.last.fixed.adjustment) < 1e-12);
  });
}

BOOST_AUTO_TEST_CASE(fluxes_sum_to_the_total_balance) {
  for_each_trial(300, [](Trial& trial) {
    const Constraint& constraint = trial.projector.constraint();
    Slab balance = constraint.make_balance();
    constraint.apply(trial.u, balance);
    double excess = 0;
    for (const double value : flatten(balance)) excess += value;
    for (const SideFlux& side : constraint.fluxes(trial.u)) excess -= side.outflow;
    BOOST_TEST(std::abs(excess) < 1e-12);
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
