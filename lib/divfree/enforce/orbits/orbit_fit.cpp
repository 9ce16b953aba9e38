#include "divfree/enforce/orbits/orbit_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace divfree {
namespace {

// These give the places of a point's three unknowns in the vector of all unknowns.
constexpr Index per_point = 3;
constexpr Index multiplier(Index i) { return per_point * i; }
constexpr Index log_radius(Index i) { return per_point * i + 1; }
constexpr Index angle_change(Index i) { return per_point * i + 2; }

using Terms = std::array<double, IntervalRule::gauss_points>;

/// The terms of the quadrature of ∫ dt / r² over one interval, one for each Gauss point.
Terms integral_terms(const IntervalRule& rule, std::span<const double> unknowns) {
  Terms terms{};
  for (std::size_t g = 0; g < terms.size(); ++g) {
    double log_r = 0;
    for (Index k = 0; k < rule.size; ++k)
      log_r += rule.basis[g][k] * unknowns[log_radius(rule.first + k)];
    terms[g] = rule.weights[g] * std::exp(-2 * log_r);
  }
  return terms;
}

double sum(const Terms& terms) { return std::accumulate(terms.begin(), terms.end(), 0.0); }

/// φᵢ − φᵢ₋₁
double turn(std::span<const double> angles, std::span<const double> unknowns, Index i) {
  return (angles[i] - angles[i - 1]) + (unknowns[angle_change(i)] - unknowns[angle_change(i - 1)]);
}

double squared_distance(double given_radius, std::span<const double> unknowns, Index i) {
  const double r = std::exp(unknowns[log_radius(i)]);
  return std::pow(r - given_radius, 2) +
         4 * r * given_radius * std::pow(std::sin(unknowns[angle_change(i)] / 2), 2);
}

/// The largest change of log r or φ, and infinity for a step that is not finite.
double length_of(std::span<const double> step) {
  if (!std::ranges::all_of(step, [](double value) { return std::isfinite(value); }))
    return INFINITY;
  double length = 0;
  for (Index i = 0; i < std::ssize(step) / per_point; ++i)
    length = std::max({length, std::abs(step[log_radius(i)]), std::abs(step[angle_change(i)])});
  return length;
}

}  // namespace

OrbitFit::Jacobian::Jacobian(Index points)
    : band_(per_point * points, per_point * (IntervalRule::most_points - 1)) {}

void OrbitFit::Jacobian::solve(std::span<double> values) const {
  const std::span<double> banded = values.first(values.size() - 1);
  const auto& column = eliminated_column_;
  double& rate = values.back();
  rate = column.empty()
             ? 0
             : (rate - std::inner_product(column.begin(), column.end(), banded.begin(), 0.0)) /
                   rate_pivot_;
  band_.solve(banded);
  for (std::size_t k = 0; k < column.size(); ++k) banded[k] -= rate * column[k];
}

std::vector<IntervalRule> OrbitFit::rules(std::span<const double> times, const Gaps& gaps) {
  std::vector<IntervalRule> result(times.size() - 1);
  for (const Range stretch : stretches(gaps, std::ssize(times))) {
    for (Index i = stretch.begin; i + 1 < stretch.end; ++i) {
      result[i] = IntervalRule(within(times, stretch), i - stretch.begin, most_gain);
      result[i].first += stretch.begin;
    }
  }
  return result;
}

OrbitFit::OrbitFit(Problem problem)
    : problem_(std::move(problem)),
      unit_(std::ranges::max(problem_.radii)),
      rules_(rules(problem_.times, problem_.gaps)),
      unknowns_(per_point * problem_.times.size() + 1) {
  for (Index i = 0; i < std::ssize(problem_.times); ++i) {
    problem_.radii[i] /= unit_;
    unknowns_[log_radius(i)] = std::log(problem_.radii[i]);
  }
  problem_.rate /= unit_ * unit_;
  unknowns_.back() = problem_.rate;
  if (!problem_.first_angle) return;
  unknowns_[angle_change(0)] =
      std::remainder(*problem_.first_angle - problem_.angles[0], 2 * std::numbers::pi);
}

OrbitFit::Problem OrbitFit::problem() const {
  Problem solved = problem_;
  for (double& radius : solved.radii) radius *= unit_;
  solved.rate = rate();
  return solved;
}

double OrbitFit::radius(Index i) const { return unit_ * std::exp(unknowns_[log_radius(i)]); }

double OrbitFit::angle(Index i) const { return problem_.angles[i] + unknowns_[angle_change(i)]; }

double OrbitFit::distance(Index i) const {
  return unit_ * std::sqrt(squared_distance(problem_.radii[i], unknowns_, i));
}

std::pair<OrbitFit::Jacobian, std::vector<double>> OrbitFit::linearise(bool is_exact) const {
  const Index points = std::ssize(problem_.times);
  const double rate = unknowns_.back();
  Jacobian jacobian(points);
  BandMatrix& band = jacobian.band_;
  std::vector<double> gradient(unknowns_.size());
  std::vector<double> rate_column(unknowns_.size() - 1);
  const auto add_pair = [&](Index a, Index b, double value) {
    band(a, b) += value;
    band(b, a) += value;
  };

  // The objective is the sum of (r² − 2 r R cos(φ − θ) + R²) / 2.
  for (Index i = 0; i < points; ++i) {
    const Index x = log_radius(i);
    const Index phi = angle_change(i);
    const double r = std::exp(unknowns_[x]);
    const double along = r * problem_.radii[i] * std::cos(unknowns_[phi]);
    const double across = r * problem_.radii[i] * std::sin(unknowns_[phi]);
    gradient[x] = r * r - along;
    gradient[phi] = across;
    band(x, x) = is_exact ? 2 * r * r - along : r * r;
    band(phi, phi) = is_exact ? along : r * r;
    if (is_exact) add_pair(x, phi, across);
  }

  // A given first angle is a constraint that the first guess already meets. If there is none, its
  // multiplier stays 0.
  if (problem_.first_angle) {
    add_pair(multiplier(0), angle_change(0), 1);
    gradient[angle_change(0)] += unknowns_[multiplier(0)];
  } else {
    band(multiplier(0), multiplier(0)) = 1;
  }

  for (Index i = 1; i < points; ++i) {
    const IntervalRule& rule = rules_[i - 1];
    if (rule.size == 0) {
      band(multiplier(i), multiplier(i)) = 1;
      continue;
    }
    const Terms terms = integral_terms(rule, unknowns_);
    const double lambda = unknowns_[multiplier(i)];
    const auto add_slope = [&](Index unknown, double slope) {
      add_pair(multiplier(i), unknown, slope);
      gradient[unknown] += lambda * slope;
    };
    gradient[multiplier(i)] = turn(problem_.angles, unknowns_, i) - rate * sum(terms);
    add_slope(angle_change(i), 1);
    add_slope(angle_change(i - 1), -1);
    rate_column[multiplier(i)] = -sum(terms);
    gradient.back() -= lambda * sum(terms);
    for (Index k = 0; k < rule.size; ++k) {
      const Index x = log_radius(rule.first + k);
      Terms falls{};  // These are minus the terms' derivatives with respect to this log r.
      for (std::size_t g = 0; g < terms.size(); ++g) falls[g] = 2 * terms[g] * rule.basis[g][k];
      add_slope(x, rate * sum(falls));
      if (!is_exact) continue;
      rate_column[x] += lambda * sum(falls);
      for (Index other = 0; other < rule.size; ++other) {
        double curvature = 0;
        for (std::size_t g = 0; g < terms.size(); ++g) curvature += falls[g] * rule.basis[g][other];
        band(x, log_radius(rule.first + other)) -= 2 * lambda * rate * curvature;
      }
    }
  }

  band.factorise();
  if (problem_.fits_rate) {
    std::vector<double>& eliminated = jacobian.eliminated_column_ = rate_column;
    band.solve(eliminated);
    jacobian.rate_pivot_ =
        -std::inner_product(rate_column.begin(), rate_column.end(), eliminated.begin(), 0.0);
  }
  return {std::move(jacobian), std::move(gradient)};
}

std::vector<double> OrbitFit::newton_step(bool is_exact) const {
  auto [jacobian, step] = linearise(is_exact);
  for (double& value : step) value = -value;
  jacobian.solve(step);
  return step;
}

double OrbitFit::merit(std::span<const double> unknowns, double penalty) const {
  double total = 0;
  for (Index i = 0; i < std::ssize(problem_.times); ++i) {
    total += squared_distance(problem_.radii[i], unknowns, i) / 2;
    if (i == 0 || rules_[i - 1].size == 0) continue;
    total += penalty * std::abs(turn(problem_.angles, unknowns, i) -
                                unknowns.back() * sum(integral_terms(rules_[i - 1], unknowns)));
  }
  return total;
}

bool OrbitFit::advance(std::span<const double> step, int halvings) {
  // A penalty above every multiplier makes the optimum a minimum of the merit.
  double penalty = 0;
  for (Index i = 0; i < std::ssize(problem_.times); ++i)
    penalty = std::max(penalty, 2 * std::abs(unknowns_[multiplier(i)] + step[multiplier(i)]));
  const double before = merit(unknowns_, penalty);
  // A short step is always taken. The linearisation holds for it, and rounding may hide its gain.
  const bool is_short = length_of(step) < 1e-3;
  std::vector<double> trial(unknowns_.size());
  for (int halving = 0; halving <= halvings; ++halving) {
    for (std::size_t k = 0; k < trial.size(); ++k)
      trial[k] = unknowns_[k] + std::ldexp(step[k], -halving);
    if (!is_short && !(merit(trial, penalty) < before)) continue;
    unknowns_ = trial;
    return true;
  }
  return false;
}

std::optional<OrbitFit> OrbitFit::solve(Problem problem) {
  constexpr int most_steps = 200;
  constexpr int most_halvings = 20;
  OrbitFit fit(std::move(problem));
  for (int count = 0; count < most_steps; ++count) {
    const std::vector<double> step = fit.newton_step(true);
    if (fit.advance(step, 0)) {
      // The error that is left is about the square of the step.
      if (length_of(step) < 1e-8) return fit;
    } else if (!fit.advance(fit.newton_step(false), most_halvings)) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace divfree
