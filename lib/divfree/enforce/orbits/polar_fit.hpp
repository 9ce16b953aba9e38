#pragma once

#include <optional>
#include <span>
#include <vector>

#include "divfree/arrays/band_matrix.hpp"
#include "divfree/enforce/orbits/polar_curve.hpp"
#include "divfree/enforce/orbits/polar_gaps.hpp"

namespace divfree {

/// The planar orbit of constant angular momentum that is nearest to given points (R, θ):
///
///     minimise  ½ Σ |r e(φ) − R e(θ)|²  subject to  φᵢ − φᵢ₋₁ = rate · ∫ dt / r² over each step.
///
/// With the angles as unknowns too, each step of Newton's method is a banded system. It also
/// starts at the given angles, so errors do not pile up along a long orbit. A gap has no
/// constraint, and its multiplier is 0.
class OrbitFit {
public:
  struct Problem {
    /// The angles are continuous.
    std::vector<double> times, radii, angles;
    /// L / m. It is only a first guess if `fits_rate`.
    double rate = 0;
    bool fits_rate = false;
    /// Is fitted too, unless given.
    std::optional<double> first_angle;
    Gaps gaps;
  };

  /// The equations of the optimum, linearised: a symmetric matrix, in the order of `unknowns`.
  class Jacobian {
  public:
    /// Replaces a right-hand side by the solution.
    void solve(std::span<double> values) const;

  private:
    friend class OrbitFit;
    explicit Jacobian(Index points);

    BandMatrix band_;
    /// The band's inverse times the rate's column, and the pivot that this leaves. The column is
    /// empty if the rate is given.
    std::vector<double> eliminated_column_;
    double rate_pivot_ = 1;
  };

  /// The most that the quadrature may amplify noise in log r. Even times give up to 3.1.
  static constexpr double most_gain = 10;

  /// One for each step. None reaches across a gap, whose own is empty.
  [[nodiscard]] static std::vector<IntervalRule> rules(std::span<const double> times,
                                                       const Gaps& gaps);

  /// Nothing if Newton's method does not settle.
  [[nodiscard]] static std::optional<OrbitFit> solve(Problem problem);

  [[nodiscard]] double radius(Index i) const;
  [[nodiscard]] double angle(Index i) const;
  /// From the given point.
  [[nodiscard]] double distance(Index i) const;
  /// In units of `unit`.
  [[nodiscard]] double objective() const { return merit(unknowns_, 0); }
  [[nodiscard]] double rate() const { return unknowns_.back() * unit_ * unit_; }

  /// For each point: the multiplier of the constraint that ends there, log r and φ − θ. Last, the
  /// rate. Lengths are in units of `unit`.
  [[nodiscard]] const std::vector<double>& unknowns() const { return unknowns_; }
  [[nodiscard]] double unit() const { return unit_; }
  /// At the optimum, where it gives the derivatives by the points, the rate and the first angle.
  [[nodiscard]] Jacobian jacobian() const { return linearise(true).first; }

private:
  explicit OrbitFit(Problem problem);

  /// The Jacobian, and the gradient of the Lagrangian. Without the exact curvature, they give a
  /// Gauss-Newton step, which always leads downhill.
  [[nodiscard]] std::pair<Jacobian, std::vector<double>> linearise(bool is_exact) const;
  [[nodiscard]] std::vector<double> newton_step(bool is_exact) const;
  /// The objective, plus `penalty` times the sum of the constraints' absolute errors.
  [[nodiscard]] double merit(std::span<const double> unknowns, double penalty) const;
  /// Takes the step, or else the first of up to `halvings` shorter ones, that lowers the merit.
  [[nodiscard]] bool advance(std::span<const double> step, int halvings);

  /// In units of `unit_`, which is the largest radius.
  Problem problem_;
  double unit_;
  std::vector<IntervalRule> rules_;
  std::vector<double> unknowns_;
};

}  // namespace divfree
