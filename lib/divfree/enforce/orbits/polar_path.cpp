#include "divfree/enforce/orbits/polar_path.hpp"

#include <cmath>
#include <numbers>

#include "divfree/enforce/orbits/local_polynomial.hpp"

namespace divfree {

PolarPath::PolarPath(std::vector<double> angles, std::vector<double> log_radii)
    : angles_(std::move(angles)),
      log_radii_(std::move(log_radii)),
      sweeps_(running_integral(angles_, log_radii_, 2)) {}

bool PolarPath::extend_to(double sweep) {
  const Index size = std::ssize(angles_);
  const double end = angles_.back();
  const double log_end = log_radii_.back();
  // Least squares for r_end / r = 1 + a sin δ + b (1 − cos δ), where δ = φ − φ_end.
  // Below, s = sin δ, c = 1 − cos δ and u = r_end / r − 1, and these are the sums of their
  // products.
  double ss = 0, sc = 0, cc = 0, su = 0, cu = 0;
  Index used = 0;
  for (Index i = size - 2; i >= 0 && (used < 2 || end - angles_[i] < std::numbers::pi / 4); --i) {
    const double s = std::sin(angles_[i] - end);
    const double c = 1 - std::cos(angles_[i] - end);
    const double u = std::expm1(log_end - log_radii_[i]);
    ss += s * s;
    sc += s * c;
    cc += c * c;
    su += s * u;
    cu += c * u;
    ++used;
  }
  const double determinant = ss * cc - sc * sc;
  if (used < 2 || !(determinant > 0)) return false;
  const double a = (su * cc - cu * sc) / determinant;
  const double b = (cu * ss - su * sc) / determinant;

  // A few points beyond the goal keep the last polynomials centred.
  const double step = (end - angles_[size - 3]) / 2;
  double reached = sweeps_.back();
  for (Index k = 1, spare = 4; spare > 0 && k < 10 * size + 100; ++k) {
    const double delta = static_cast<double>(k) * step;
    const double u = a * std::sin(delta) + b * (1 - std::cos(delta));
    if (u <= -1) break;  // A hyperbola has reached its asymptote.
    const double log_radius = log_end - std::log1p(u);
    reached += step * std::exp(2 * std::min(log_radius, log_radii_.back()));
    angles_.push_back(end + delta);
    log_radii_.push_back(log_radius);
    if (reached > sweep) --spare;
  }
  sweeps_ = running_integral(angles_, log_radii_, 2);
  return sweeps_.back() >= sweep;
}

PolarPath::Place PolarPath::at(double sweep) const {
  const Index i =
      std::upper_bound(sweeps_.begin() + 1, sweeps_.end() - 1, sweep) - sweeps_.begin() - 1;
  const auto log_r = LocalPolynomial::on_interval(angles_, log_radii_, i);
  const double width = angles_[i + 1] - angles_[i];
  const double goal = sweep - sweeps_[i];
  // Newton's method, which bisects whenever it would leave the bracket.
  double low = 0;
  double high = width;
  double s = width * std::min(goal / (sweeps_[i + 1] - sweeps_[i]), 1.0);
  for (int iteration = 0; iteration < 60; ++iteration) {
    const double excess = log_r.integral_of_exp(2, s) - goal;
    (excess > 0 ? high : low) = s;
    const double step = excess * std::exp(-2 * log_r.value(s));
    const bool is_last = std::abs(step) <= 1e-9 * width;
    s = is_last || (s - step > low && s - step < high) ? s - step : (low + high) / 2;
    if (is_last) break;
  }
  const double radius = std::exp(log_r.value(s));
  return {angles_[i] + s, radius, radius * log_r.slope(s)};
}

}  // namespace divfree
