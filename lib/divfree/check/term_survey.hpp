#pragma once

#include <array>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// The products of a vector field's first derivatives, summed over a sample of points and frames.
/// They give the size of the divergence under any other reading of the same values.
class TermSurvey {
public:
  /// `forward` suits values on low faces, and `backward` those on high ones.
  enum class Stencil { central2, central4, forward, backward };
  /// Σₐ factors[a] ∂ₐ u[components[a]]
  struct Reading {
    Stencil stencil = Stencil::central2;
    std::array<int, 3> components{0, 1, 2};
    std::array<double, 3> factors{1, 1, 1};
  };

  explicit TermSurvey(int dimension) : dimension_(dimension) {}

  /// Points near a value that is not finite are left out. The same on any number of ranks.
  /// Collective.
  void add(const Grid& grid, const Field& u);

  /// Whether there are too few points, or too little variation, to tell anything.
  [[nodiscard]] bool is_silent() const;
  /// The norm of the divergence over that of the whole gradient.
  [[nodiscard]] double divergence(const Reading& reading) const;
  /// The same over the norm of its own terms: 1 for noise, and 0 if they cancel.
  [[nodiscard]] double imbalance(const Reading& reading) const;
  /// The factors that make the terms cancel best. The first that matters is 1, as are any that do
  /// not.
  [[nodiscard]] Reading best_factors(Stencil stencil) const;

private:
  /// Entry 9 (3 c + a) + 3 c′ + a′ is Σ ∂ₐ u_c ∂ₐ′ u_c′.
  using Products = std::array<double, 81>;
  [[nodiscard]] double product(const Reading& reading, int a, int b) const;
  [[nodiscard]] double squared_sum(const Reading& reading) const;

  int dimension_;
  Index points_ = 0;
  std::array<Products, 4> products_{};
};

}  // namespace divfree
