#pragma once

#include <array>
#include <span>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// Sums the products of a vector field's first derivatives over a sample of points and frames.
/// The divergence is a sum of such derivatives, its terms, so the products give its size under any
/// other reading of the same values, without another look at them.
class TermSurvey {
public:
  /// The difference that gives a derivative. `forward` suits values on the low faces of cells, and
  /// `backward` those on the high faces. Along an axis that stores high faces the two change
  /// places, so that `forward` always suits a staggered grid as it is stated.
  enum class Stencil { central2, central4, forward, backward };
  /// A way to read the values, under which the divergence is Σₐ factors[a] ∂ₐ u[components[a]].
  /// The default is the reading that the grid states.
  struct Reading {
    Stencil stencil = Stencil::central2;
    std::array<int, 3> components{0, 1, 2};
    std::array<double, 3> factors{1, 1, 1};
  };

  /// With d the dimension, the derivative ∂ₐ u_c has the place d c + a.
  using Gradient = std::array<double, 9>;

  /// The sample of points is shared among the `frames` that are expected.
  TermSurvey(int dimension, Index frames);

  /// Adds a frame, leaving out the points near a value that is not finite. The sums are the same on
  /// any number of ranks. Collective.
  void add(const Grid& grid, const Field& u);
  /// Adds a frame by its gradients at some places. They stand for those of every stencil.
  /// `varying_share` is the variance of its values, divided by their mean square.
  void add(std::span<const Gradient> gradients, double varying_share);

  /// Whether there were too few points, or too little variation, to tell anything.
  [[nodiscard]] bool is_silent() const;
  /// The largest rms variation of a frame about its mean flow, divided by its rms speed.
  [[nodiscard]] double variation() const;
  /// The norm of the divergence, divided by the norm of the whole gradient.
  [[nodiscard]] double divergence(const Reading& reading) const;
  /// The norm of the divergence, divided by the norm of its own terms. It is 1 for noise, and 0 if
  /// the terms cancel.
  [[nodiscard]] double imbalance(const Reading& reading) const;
  /// The norm of the curl as the field is stated, divided by the norm of the whole gradient.
  [[nodiscard]] double curl(Stencil stencil) const;
  /// How many independent patterns the derivatives have, beyond the reading's divergence. A linear
  /// field and a plane wave have 1, and a Taylor-Green vortex in 2-D has 2.
  [[nodiscard]] int patterns(const Reading& reading) const;
  /// The reading with the factors that make the terms cancel best. A term that takes no part in the
  /// cancelling gets the factor 1, and so does the first term that does take part.
  [[nodiscard]] Reading best_factors(Stencil stencil) const;

private:
  /// Entry [i][j][s], for i ≤ j, is the sum of the products of the derivatives with the places i
  /// and j in a Gradient, by stencil s.
  using Products = std::array<std::array<std::array<double, 4>, 9>, 9>;

  void add_products(const Products& products, Index points, double varying_share);
  [[nodiscard]] double product(Stencil stencil, int i, int j) const;
  /// Σ factors[a] ∂ₐ u[components[a]] · factors[b] ∂_b u[components[b]]
  [[nodiscard]] double product(const Reading& reading, int a, int b) const;
  [[nodiscard]] double squared_divergence(const Reading& reading) const;

  int dimension_;
  Index points_per_frame_;
  Index frames_seen_ = 0;
  Index points_used_ = 0;
  double varying_share_ = 0;
  Products products_{};
};

}  // namespace divfree
