#include "divfree/enforce/orbits/unresolved_steps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "divfree/base/error.hpp"

// Step i leads from point i to point i + 1.

namespace divfree {
namespace {

/// How far the integral over a step can be trusted.
enum class Trust {
  full,
  /// It is wrong only if polynomials of a lower degree give another value.
  unless_degrees_differ,
  none
};

/// Judges each step by the largest turn among the steps that its polynomial spans. The turns are
/// those of the fit, in which a stray point has not added any.
std::vector<Trust> judge_by_turns(const OrbitFit& fit) {
  // On Kepler orbits, turns of 0.3 rad leave errors of 1e-6 of the orbit's size, and 0.9 rad 1e-4.
  constexpr double doubtful_turn = 0.5;
  constexpr double unresolved_turn = 1;
  constexpr Index reach = IntervalRule::most_points / 2 - 1;
  std::vector<Trust> trust(fit.points() - 1, Trust::full);
  for (const Range stretch : stretches(fit.gaps(), fit.points())) {
    for (Index step = stretch.begin; step + 1 < stretch.end; ++step) {
      const double turn = std::abs(fit.angle(step + 1) - fit.angle(step));
      if (turn <= doubtful_turn) continue;
      const Trust own = turn > unresolved_turn ? Trust::none : Trust::unless_degrees_differ;
      const Range near =
          Range{step - reach, step + reach + 1}.intersect({stretch.begin, stretch.end - 1});
      for (Index k = near.begin; k < near.end; ++k) trust[k] = std::max(trust[k], own);
    }
  }
  if (std::ranges::max(trust) == Trust::full) return trust;
  // A stretch of such an orbit may begin or end beside a close approach. No turn then shows it, but
  // the one-sided polynomials there suffer from it.
  for (const Range stretch : stretches(fit.gaps(), fit.points())) {
    for (Index step = stretch.begin; step + 1 < stretch.end; ++step) {
      if (step < stretch.begin + reach || step + 1 + reach >= stretch.end)
        trust[step] = std::max(trust[step], Trust::unless_degrees_differ);
    }
  }
  return trust;
}

/// Tests the given points against the constraint of each step, as more and more steps are freed.
class StepTests {
public:
  explicit StepTests(OrbitFit::Problem problem) : problem_(std::move(problem)) {
    for (const double radius : problem_.radii) log_radii_.push_back(std::log(radius));
    starts_ = {0, std::ssize(problem_.times)};
    for (const Gap& gap : problem_.gaps) starts_.insert(gap.end);
  }

  [[nodiscard]] bool is_free(Index step) const { return starts_.contains(step + 1); }

  void set_free(Index step) {
    starts_.insert(step + 1);
    problem_.gaps.push_back(
        {.end = step + 1, .turn = std::abs(turn(step)), .splits_slopes = false});
  }

  /// The standard deviation of the noise in a coordinate, judged by the steps that are not free.
  [[nodiscard]] double noise() const {
    constexpr double deviations_per_median = 1.48;  // This holds for |x| of a normal x.
    // A misfit below this part of the orbit's size may be rounding, and does no harm in any case.
    constexpr double negligible = 1e-9;
    std::vector<double> misfits;
    for (Index step = 0; step + 1 < std::ssize(problem_.times); ++step) {
      if (!is_free(step)) misfits.push_back(test(step).distance);
    }
    return std::max(misfits.empty() ? 0 : deviations_per_median * median(misfits),
                    negligible * std::ranges::max(problem_.radii));
  }

  /// Whether the points miss a step's constraint by more than noise explains, and the integral may
  /// be to blame.
  [[nodiscard]] bool is_unresolved(Index step, Trust trust, double noise) const {
    // Noise alone exceeds 2 deviations in 5% of the steps, and 3 in 0.3%. Freeing a sound step only
    // leaves its noise, while keeping a wrong one spreads its error.
    const double significant = trust == Trust::none ? 2 : 3;
    if (trust == Trust::full || is_free(step)) return false;
    const Misfit misfit = test(step);
    if (misfit.distance <= significant * noise) return false;
    if (trust == Trust::none) return true;
    // The difference between two degrees gives only the size of the error, so it counts double.
    const Range stretch = stretch_of(step);
    const double doubt = doubt_across({.end = step + 1 - stretch.begin, .turn = 0},
                                      within<double>(problem_.times, stretch),
                                      within<double>(log_radii_, stretch), -2);
    return 2 * doubt * std::abs(misfit.integrated_turn) >
           std::abs(turn(step) - misfit.integrated_turn);
  }

  /// If these are all the steps that are not yet free, takes out the one with the least misfit.
  /// Points may be more accurate than any integral, but the fit needs a constraint to find the
  /// rate.
  void spare_the_last(std::vector<Index>& steps) const {
    if (steps.empty() || problem_.gaps.size() + steps.size() + 1 < problem_.times.size()) return;
    steps.erase(std::ranges::min_element(steps, {}, [&](Index k) { return test(k).distance; }));
  }

  [[nodiscard]] OrbitFit::Problem take_problem() {
    std::ranges::sort(problem_.gaps, {}, &Gap::end);
    return std::move(problem_);
  }

private:
  struct Misfit {
    /// rate · ∫ dt / r², through the given radii.
    double integrated_turn = 0;
    /// How far the points must move, to first order, for that to equal their own turn.
    double distance = 0;
  };

  [[nodiscard]] double turn(Index step) const {
    return problem_.angles[step + 1] - problem_.angles[step];
  }

  [[nodiscard]] Range stretch_of(Index step) const {
    const auto next = starts_.upper_bound(step);
    return {*std::prev(next), *next};
  }

  [[nodiscard]] Misfit test(Index step) const {
    const Range stretch = stretch_of(step);
    const IntervalRule rule(within<double>(problem_.times, stretch), step - stretch.begin,
                            OrbitFit::most_gain);
    const Index first = stretch.begin + rule.first;
    const std::vector<double>& radii = problem_.radii;
    Misfit misfit;
    std::array<double, IntervalRule::most_points> by_radius{};  // The turn's derivatives.
    for (std::size_t g = 0; g < IntervalRule::gauss_points; ++g) {
      const auto& basis = rule.basis[g];
      const double log_radius = std::inner_product(basis.begin(), basis.begin() + rule.size,
                                                   log_radii_.begin() + first, 0.0);
      const double term = problem_.rate * rule.weights[g] * std::exp(-2 * log_radius);
      misfit.integrated_turn += term;
      for (Index k = 0; k < rule.size; ++k) by_radius[k] -= 2 * term * basis[k] / radii[first + k];
    }
    // Moving either end across its radius changes the points' own turn by the distance over r.
    double gradient = std::hypot(1 / radii[step], 1 / radii[step + 1]);
    for (const double slope : by_radius) gradient = std::hypot(gradient, slope);
    misfit.distance = std::abs(turn(step) - misfit.integrated_turn) / gradient;
    return misfit;
  }

  OrbitFit::Problem problem_;
  std::vector<double> log_radii_;
  /// The first point of each stretch, and then the number of points.
  std::set<Index> starts_;
};

/// Frees the unresolved steps, and returns them. The polynomials beside a free step become
/// one-sided and less accurate, so those steps lose their trust and are tested in turn.
std::vector<Index> free_steps(StepTests& tests, std::vector<Trust>& trust) {
  constexpr Index reach = IntervalRule::most_points - 2;
  const double noise = tests.noise();
  std::vector<Index> freed;
  std::vector<Index> to_test(trust.size());
  std::iota(to_test.begin(), to_test.end(), 0);
  while (!to_test.empty()) {
    std::erase_if(to_test,
                  [&](Index step) { return !tests.is_unresolved(step, trust[step], noise); });
    tests.spare_the_last(to_test);
    std::set<Index> neighbours;
    for (const Index step : to_test) {
      tests.set_free(step);
      freed.push_back(step);
      const Range near = Range{step - reach, step + reach + 1}.intersect({0, std::ssize(trust)});
      for (Index k = near.begin; k < near.end; ++k) neighbours.insert(k);
    }
    for (const Index step : neighbours) trust[step] = Trust::none;
    to_test.assign(neighbours.begin(), neighbours.end());
  }
  return freed;
}

}  // namespace

OrbitFit free_unresolved_steps(OrbitFit fit) {
  std::vector<Trust> trust = judge_by_turns(fit);
  if (std::ranges::max(trust) == Trust::full) return fit;
  // Wrong constraints bias a fitted rate, which then looks like noise in every step. Each round
  // finds a better rate, and so sees smaller misfits. Few cases gain from more than three.
  constexpr int most_rounds = 4;
  for (int round = 0; round < most_rounds; ++round) {
    StepTests tests(fit.problem());
    const std::vector<Index> freed = free_steps(tests, trust);
    if (freed.empty()) break;
    OrbitFit::Problem problem = tests.take_problem();
    const double time = problem.times[freed[0]];
    std::optional<OrbitFit> better = OrbitFit::solve(std::move(problem));
    if (!better) {
      refuse(
          "the times do not resolve the closest approach near t = {:.6g}, and no orbit fits the "
          "steps that remain without it. Sample more finely there",
          time);
    }
    fit = std::move(*better);
  }
  return fit;
}

}  // namespace divfree
