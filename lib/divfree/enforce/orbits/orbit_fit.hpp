#pragma once

#include <optional>
#include <span>
#include <vector>

#include "divfree/arrays/band_matrix.hpp"
#include "divfree/enforce/orbits/gaps.hpp"
#include "divfree/enforce/orbits/local_polynomial.hpp"

namespace divfree {

/// The planar orbit of constant angular momentum that is nearest to given points (R, θ):
///
///     minimise  ½ Σ |r e(φ) − R e(θ)|²  subject to  φᵢ − φᵢ₋₁ = rate · ∫ dt / r² over each step.
///
/// The angles are unknowns as well as the radii, so each step of Newton's method is a banded
/// system. The method starts from the given angles, so errors do not pile up along a long orbit.
/// A gap has no constraint, and its Lagrange multiplier is 0.
class OrbitFit {
public:
  struct Problem {
    /// The angles count whole turns, and so do not jump by 2π.
    std::vector<double> times, radii, angles;
    /// The rate is L / m. If `fits_rate`, this is only a first guess.
    double rate = 0;
    bool fits_rate = false;
    /// The first angle is fitted too, unless it is given.
    std::optional<double> first_angle;
    Gaps gaps;
  };

  /// The symmetric matrix of the linearised equations of the optimum, in the order of `unknowns`.
  class Jacobian {
  public:
    /// Replaces a right-hand side by the solution.
    void solve(std::span<double> values) const;

  private:
    friend class OrbitFit;
    explicit Jacobian(Index points);

    BandMatrix band_;
    /// The rate enters every constraint, so it lies outside the band and is eliminated last. These
    /// are the band's inverse times the rate's column, and the pivot that remains. The column is
    /// empty if the rate is given.
    std::vector<double> eliminated_column_;
    double rate_pivot_ = 1;
  };

  /// The most that the quadrature may amplify noise in log r. Even steps reach 3.1.
  static constexpr double most_gain = 10;

  /// Returns the quadrature rule of each step. No rule uses points from both sides of a gap, and
  /// the rule of a gap is empty.
  [[nodiscard]] static std::vector<IntervalRule> rules(std::span<const double> times,
                                                       const Gaps& gaps);

  /// Returns nothing if Newton's method does not converge.
  [[nodiscard]] static std::optional<OrbitFit> solve(Problem problem);

  /// The problem that was solved, with the fitted rate in place of the guess.
  [[nodiscard]] Problem problem() const;
  [[nodiscard]] Index points() const { return std::ssize(problem_.times); }
  /// The steps that have no constraint.
  [[nodiscard]] const Gaps& gaps() const { return problem_.gaps; }

  [[nodiscard]] double radius(Index i) const;
  [[nodiscard]] double angle(Index i) const;
  /// The distance of a fitted point from the given one.
  [[nodiscard]] double distance(Index i) const;
  /// Half the sum of the squared distances, with lengths in units of `unit`.
  [[nodiscard]] double objective() const { return merit(unknowns_, 0); }
  [[nodiscard]] double rate() const { return unknowns_.back() * unit_ * unit_; }

  /// Each point has three unknowns: the multiplier of the constraint that ends there, log r, and
  /// φ − θ. The rate comes last. Lengths are in units of `unit`, which is the largest given radius.
  [[nodiscard]] const std::vector<double>& unknowns() const { return unknowns_; }
  [[nodiscard]] double unit() const { return unit_; }
  /// The Jacobian at the optimum. It gives the derivatives of the orbit with respect to the given
  /// points, the rate and the first angle.
  [[nodiscard]] Jacobian jacobian() const { return linearise(true).first; }

private:
  explicit OrbitFit(Problem problem);

  /// Returns the Jacobian, and the gradient of the Lagrangian. Unless `is_exact`, second
  /// derivatives are left out. That gives a Gauss-Newton step, which always leads downhill.
  [[nodiscard]] std::pair<Jacobian, std::vector<double>> linearise(bool is_exact) const;
  [[nodiscard]] std::vector<double> newton_step(bool is_exact) const;
  /// The objective, plus `penalty` times the sum of the constraints' absolute errors.
  [[nodiscard]] double merit(std::span<const double> unknowns, double penalty) const;
  /// Takes a step, having halved it up to `halvings` times until it lowers the merit. Returns false
  /// if it never does.
  [[nodiscard]] bool advance(std::span<const double> step, int halvings);

  /// Its radii and its rate are in units of `unit_`.
  Problem problem_;
  double unit_;
  std::vector<IntervalRule> rules_;
  std::vector<double> unknowns_;
};

}  // namespace divfree
