// The promises of the projection, each on seeded random boxes, media, obstacles and meshes.

#include <cmath>

#include <boost/test/unit_test.hpp>

#include "divfree/enforce/projection/projector.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "support/fields.hpp"
#include "support/grids.hpp"
#include "support/problems.hpp"

namespace divfree::test {
namespace {

const FixedValues balanced{.balance = true};
/// Without spreading, the projection is orthogonal in its norm.
const CorrectionOptions unspread{Norm::points, {false, false}};

struct Trial {
  Trial(Family kind, int number, const Comm& comm, const CorrectionOptions& options = {})
      : family(kind),
        seed(number),
        problem(random_problem(kind, number, comm, options)),
        constraint(*problem.constraint),
        projector(problem.constraint, {.tolerance = kind == Family::box ? 1e-13 : 1e-10}),
        u(noise(constraint.make_field(), number)) {}

  Field projected(const Field& field, const FixedValues& fixed = balanced,
                  const Source* source = nullptr) {
    Field result = constraint.make_field();
    last = projector.project(field, result, fixed, source);
    return result;
  }
  [[nodiscard]] Field other() const { return noise(constraint.make_field(), seed + 1000); }
  [[nodiscard]] double distance(const Field& a, const Field& b) const {
    return constraint.distance(a, b, 1);
  }
  /// Iterative solvers leave an error of the tolerance times the condition number.
  [[nodiscard]] double accuracy() const { return family == Family::box ? 1e-10 : 1e-6; }

  Family family;
  int seed;
  Problem problem;
  const Constraint& constraint;
  Projector projector;
  Field u;
  Projection last;
};

void for_each_trial(const std::function<void(Trial&)>& check,
                    const CorrectionOptions& options = {}) {
  for (const auto& [family, trials] : {std::pair(Family::box, 300),
                                       {Family::medium, 100},
                                       {Family::obstacles, 100},
                                       {Family::cut_cells, 60},
                                       {Family::mesh, 96}}) {
    for (const int seed : seeds(trials)) {
      Trial trial(family, seed, Comm::world(), options);
      BOOST_TEST_CONTEXT("family " << static_cast<int>(family) << ", seed " << seed << ": "
                                   << trial.problem.label) {
        BOOST_TEST(refusal([&] { check(trial); }) == "");
      }
    }
  }
}

BOOST_AUTO_TEST_SUITE(promises)

BOOST_AUTO_TEST_CASE(projecting_twice_equals_projecting_once) {
  for_each_trial([](Trial& trial) {
    const Field once = trial.projected(trial.u);
    // A field that is nearly there still goes through the solver, where one that is there does not.
    Field nudged = copy_of(once);
    for (std::size_t c = 0; c < nudged.size(); ++c) {
      nudged[c].add(1e-4, trial.u[c]);
      nudged[c].add(-1e-4, once[c]);
    }
    BOOST_TEST(largest_difference(trial.projected(nudged), once) < trial.accuracy());
    BOOST_TEST(largest_difference(trial.projected(once, {}), once) < trial.accuracy());
  });
}

BOOST_AUTO_TEST_CASE(no_admissible_field_gets_further_away) {
  for_each_trial(
      [](Trial& trial) {
        const Field v = trial.projected(trial.u);
        const Field truth = trial.projected(trial.other(), {.field = &v, .balance = true});
        const Field again = trial.projected(trial.u, {.field = &v, .balance = true});
        // Pythagoras is the stronger statement: the correction is orthogonal to every such
        // difference.
        const double legs =
            std::hypot(trial.distance(again, truth), trial.distance(trial.u, again));
        BOOST_TEST(std::abs(legs - trial.distance(trial.u, truth)) < trial.accuracy());
        BOOST_TEST(trial.distance(v, truth) <= trial.distance(trial.u, truth) + trial.accuracy());
      },
      unspread);
}

BOOST_AUTO_TEST_CASE(adjoint_is_the_transpose) {
  for_each_trial([](Trial& trial) {
    const Field zero = trial.constraint.make_field();
    for (const bool given : {false, true}) {
      const Field v = trial.projected(trial.u, {.field = given ? &zero : nullptr, .balance = true});
      Field pulled_back = trial.other();
      trial.projector.apply_adjoint(pulled_back, given);
      BOOST_TEST(std::abs(dot(v, trial.other()) - dot(trial.u, pulled_back)) <
                 10 * trial.accuracy());
    }
  });
}

BOOST_AUTO_TEST_CASE(self_adjoint_where_held_values_are_zero) {
  for_each_trial(
      [](Trial& trial) {
        const Field zero = trial.constraint.make_field();
        Field a = trial.projected(trial.u, {.field = &zero});
        Field b = trial.projected(trial.other(), {.field = &zero});
        trial.constraint.norm().multiply_by_weights(a);
        trial.constraint.norm().multiply_by_weights(b);
        BOOST_TEST(std::abs(dot(a, trial.other()) - dot(b, trial.u)) < trial.accuracy());
      },
      unspread);
}

BOOST_AUTO_TEST_CASE(result_and_figures_do_not_depend_on_the_ranks) {
  for_each_trial([](Trial& trial) {
    Trial alone(trial.family, trial.seed, Comm::self());
    const Field v = trial.projected(trial.u);
    BOOST_TEST(largest_difference(v, alone.projected(alone.u)) < trial.accuracy());
    BOOST_TEST(std::abs(trial.last.before.value - alone.last.before.value) < trial.accuracy());
    BOOST_TEST(std::abs(trial.last.fixed.adjustment - alone.last.fixed.adjustment) <
               trial.accuracy());
  });
}

BOOST_AUTO_TEST_CASE(fluxes_sum_to_the_total_balance) {
  for_each_trial([](Trial& trial) {
    Slab balance = trial.constraint.make_balance();
    trial.constraint.divergence().apply(trial.u, balance);
    double excess = 0;
    for (const double value : flatten(balance)) excess += value;
    for (const SideFlux& side : trial.constraint.divergence().side_fluxes(trial.u))
      excess -= side.outflow;
    BOOST_TEST(std::abs(excess) < 1e-11);
  });
}

BOOST_AUTO_TEST_CASE(any_source_is_reached_once_it_is_made_solvable) {
  for_each_trial([](Trial& trial) {
    if (trial.family == Family::box) return;
    Slab scalar(Comm::world(), trial.problem.scalar_shape);
    fill_with_noise(scalar, trial.seed + 2000);
    const Source noisy{trial.constraint.divergence().integrate(scalar)};
    const Field v = trial.projected(trial.constraint.make_field(), balanced, &noisy);
    // What v does reach is solvable as it stands, from any field with the same fixed values.
    Source reachable{trial.constraint.make_balance(), 1e-9};
    trial.constraint.divergence().apply(v, reachable.integrals);
    Slab reached = trial.constraint.make_balance();
    trial.constraint.divergence().apply(trial.projected(trial.u, {.field = &v}, &reachable),
                                        reached);
    BOOST_TEST(largest_difference(flatten(reached), flatten(reachable.integrals)) < 1e-8);
    BOOST_TEST(trial.last.fixed.adjustment < trial.accuracy());
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
