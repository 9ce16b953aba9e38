#pragma once

#include <array>
#include <span>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

/// The polynomial through up to seven consecutive points of a table, in Newton's form.
class LocalPolynomial {
public:
  /// The polynomial of degree 5 that is centred on the interval from x[i] to x[i + 1] as far as the
  /// ends allow.
  static LocalPolynomial on_interval(std::span<const double> x, std::span<const double> y, Index i);
  /// The polynomial of degree 6 that is centred on x[i], as far as the ends allow.
  static LocalPolynomial at_point(std::span<const double> x, std::span<const double> y, Index i);

  /// Here and below, s is the distance from x[i], so that large values of x cost no digits.
  [[nodiscard]] double value(double s) const;
  [[nodiscard]] double slope(double s) const;
  /// ∫ exp(power · p) from 0 to s.
  [[nodiscard]] double integral_of_exp(double power, double s) const;

private:
  LocalPolynomial(std::span<const double> x, std::span<const double> y, Index i, Index before,
                  Index points);

  static constexpr Index most_points = 7;
  Index size_;
  std::array<double, most_points> nodes_{};
  std::array<double, most_points> differences_{};
};

/// The quadrature of `running_integral` on one interval, as a function of the table's values y:
/// ∫ f(y) dx = Σ weights[g] · f(Σ basis[g][k] · y[first + k]).
struct IntervalRule {
  static constexpr Index most_points = 6;
  static constexpr std::size_t gauss_points = 4;

  /// The rule from x[i] to x[i + 1]. Points that lie close together amplify noise in y. So some are
  /// left out, and get a basis of 0, until Σ |basis[g][k]| is at most `most_gain`.
  IntervalRule(std::span<const double> x, Index i, double most_gain);
  /// The empty rule, which gives 0.
  IntervalRule() = default;

  /// The rule uses `size` points of the table, from `first` on.
  Index size = 0, first = 0;
  std::array<double, gauss_points> weights{};
  std::array<std::array<double, most_points>, gauss_points> basis{};
};

/// dy/dx at each point of a table in which x rises.
[[nodiscard]] std::vector<double> slopes(std::span<const double> x, std::span<const double> y);

/// ∫ r^power dx from the first point to each. Interpolating log r keeps the integrand positive,
/// however rough r is.
[[nodiscard]] std::vector<double> running_integral(std::span<const double> x,
                                                   std::span<const double> log_r, double power);

/// The median slope of y against x, where x must not fall. The slopes are those of chords over a
/// twentieth of the points, which average noise out. A stray point spoils only a few of them.
[[nodiscard]] double typical_slope(std::span<const double> x, std::span<const double> y);

[[nodiscard]] double median(std::vector<double> values);

}  // namespace divfree
