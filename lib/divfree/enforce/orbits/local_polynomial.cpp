#include "divfree/enforce/orbits/local_polynomial.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "divfree/arrays/lagrange.hpp"

namespace divfree {
namespace {

/// How many of the points that serve an interval come before its start.
constexpr Index points_before_interval = 2;

struct GaussPoint {
  double place, weight;
};

/// The Gauss-Legendre rule on [0, 1]. With four points it is of order 8, so the error of an
/// integral is that of the interpolation.
const std::array<GaussPoint, IntervalRule::gauss_points>& gauss_legendre() {
  static const double spread = 2 * std::sqrt(1.2) / 7;
  static const double inner = std::sqrt(3.0 / 7 - spread) / 2;
  static const double outer = std::sqrt(3.0 / 7 + spread) / 2;
  static const double excess = std::sqrt(30.0) / 72;
  static const std::array points{
      GaussPoint{0.5 - inner, 0.25 + excess}, GaussPoint{0.5 + inner, 0.25 + excess},
      GaussPoint{0.5 - outer, 0.25 - excess}, GaussPoint{0.5 + outer, 0.25 - excess}};
  return points;
}

}  // namespace

LocalPolynomial::LocalPolynomial(std::span<const double> x, std::span<const double> y, Index i,
                                 Index before, Index points)
    : size_(std::min(points, std::ssize(x))) {
  const Index first = std::clamp<Index>(i - before, 0, std::ssize(x) - size_);
  for (Index k = 0; k < size_; ++k) {
    nodes_[k] = x[first + k] - x[i];
    differences_[k] = y[first + k];
  }
  for (Index order = 1; order < size_; ++order) {
    for (Index k = size_ - 1; k >= order; --k)
      differences_[k] = (differences_[k] - differences_[k - 1]) / (nodes_[k] - nodes_[k - order]);
  }
}

LocalPolynomial LocalPolynomial::on_interval(std::span<const double> x, std::span<const double> y,
                                             Index i) {
  return {x, y, i, points_before_interval, IntervalRule::most_points};
}

LocalPolynomial LocalPolynomial::at_point(std::span<const double> x, std::span<const double> y,
                                          Index i) {
  return {x, y, i, 3, most_points};
}

double LocalPolynomial::value(double s) const {
  double p = 0;
  for (Index k = size_; k-- > 0;) p = p * (s - nodes_[k]) + differences_[k];
  return p;
}

double LocalPolynomial::slope(double s) const {
  double p = 0;
  double derivative = 0;
  for (Index k = size_; k-- > 0;) {
    derivative = derivative * (s - nodes_[k]) + p;
    p = p * (s - nodes_[k]) + differences_[k];
  }
  return derivative;
}

double LocalPolynomial::integral_of_exp(double power, double s) const {
  double sum = 0;
  for (const auto [place, weight] : gauss_legendre())
    sum += weight * std::exp(power * value(s * place));
  return sum * s;
}

IntervalRule::IntervalRule(std::span<const double> x, Index i, double most_gain)
    : size(std::min(most_points, std::ssize(x))),
      first(std::clamp<Index>(i - points_before_interval, 0, std::ssize(x) - size)) {
  const double width = x[i + 1] - x[i];
  for (std::size_t g = 0; g < gauss_points; ++g) weights[g] = width * gauss_legendre()[g].weight;
  std::vector<Index> used(size);
  std::iota(used.begin(), used.end(), first);
  for (;;) {
    basis = {};
    std::array<double, most_points> places{};
    std::ranges::transform(used, places.begin(), [&](Index k) { return x[k] - x[i]; });
    double gain = 0;
    for (std::size_t g = 0; g < gauss_points; ++g) {
      double sum = 0;
      for (Index j = 0; j < std::ssize(used); ++j) {
        const double weight = lagrange_weight(std::span(places).first(used.size()), j,
                                              width * gauss_legendre()[g].place);
        basis[g][used[j] - first] = weight;
        sum += std::abs(weight);
      }
      gain = std::max(gain, sum);
    }
    if (gain <= most_gain || used.size() == 2) return;
    // The point with the largest weight is left out, unless it is an end of the interval.
    used.erase(std::ranges::max_element(used, {}, [&](Index k) {
      return k == i || k == i + 1 ? -1
                                  : std::abs(basis[0][k - first]) + std::abs(basis[1][k - first]);
    }));
  }
}

std::vector<double> slopes(std::span<const double> x, std::span<const double> y) {
  std::vector<double> result(x.size());
  for (Index i = 0; i < std::ssize(x); ++i) result[i] = LocalPolynomial::at_point(x, y, i).slope(0);
  return result;
}

std::vector<double> running_integral(std::span<const double> x, std::span<const double> log_r,
                                     double power) {
  std::vector<double> sums(x.size());
  double lost = 0;  // Kahan's summation carries the rounding of each sum into the next.
  for (Index i = 0; i + 1 < std::ssize(x); ++i) {
    const double term =
        LocalPolynomial::on_interval(x, log_r, i).integral_of_exp(power, x[i + 1] - x[i]) - lost;
    sums[i + 1] = sums[i] + term;
    lost = (sums[i + 1] - sums[i]) - term;
  }
  return sums;
}

double typical_slope(std::span<const double> x, std::span<const double> y) {
  const Index span = ceil_div(std::ssize(x), 20);
  std::vector<double> chords;
  for (Index i = span; i < std::ssize(x); ++i) {
    if (x[i] > x[i - span]) chords.push_back((y[i] - y[i - span]) / (x[i] - x[i - span]));
  }
  return chords.empty() ? 0 : median(chords);
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  if (values.size() % 2 == 1) return *middle;
  return (*middle + *std::max_element(values.begin(), middle)) / 2;
}

}  // namespace divfree
