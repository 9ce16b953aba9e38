#include "divfree/enforce/polar_curve.hpp"

#include <cmath>

namespace divfree {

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
  return {x, y, i, 2, 6};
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
  // Four Gauss-Legendre points are of order 8, so the error is that of the interpolation.
  static const double spread = 2 * std::sqrt(1.2) / 7;
  static const std::array places{std::sqrt(3.0 / 7 - spread), std::sqrt(3.0 / 7 + spread)};
  static const std::array weights{0.5 + std::sqrt(30.0) / 36, 0.5 - std::sqrt(30.0) / 36};
  double sum = 0;
  for (std::size_t k = 0; k < places.size(); ++k) {
    for (const double place : {-places[k], places[k]})
      sum += weights[k] * std::exp(power * value(s * (1 + place) / 2));
  }
  return sum * s / 2;
}

std::vector<double> slopes(std::span<const double> x, std::span<const double> y) {
  std::vector<double> result(x.size());
  for (Index i = 0; i < std::ssize(x); ++i) result[i] = LocalPolynomial::at_point(x, y, i).slope(0);
  return result;
}

std::vector<double> running_integral(std::span<const double> x, std::span<const double> log_r,
                                     double power) {
  std::vector<double> sums(x.size());
  double lost = 0;  // Kahan's compensation.
  for (Index i = 0; i + 1 < std::ssize(x); ++i) {
    const double term =
        LocalPolynomial::on_interval(x, log_r, i).integral_of_exp(power, x[i + 1] - x[i]) - lost;
    sums[i + 1] = sums[i] + term;
    lost = (sums[i + 1] - sums[i]) - term;
  }
  return sums;
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  if (values.size() % 2 == 1) return *middle;
  return (*middle + *std::max_element(values.begin(), middle)) / 2;
}

}  // namespace divfree
