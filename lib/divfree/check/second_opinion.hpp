#pragma once

#include "divfree/operators/grid_divergence.hpp"
#include "divfree/operators/scheme.hpp"

namespace divfree {

/// Divergence by another scheme than the enforced one, to show what that one cannot see: `box`
/// for most, and `central2` for `box` and for face values, which are averaged to centres first.
class SecondOpinion {
public:
  /// Collective.
  SecondOpinion(const Domain& domain, Scheme enforced);

  [[nodiscard]] Scheme scheme() const { return scheme_; }
  /// The relative divergence. Collective.
  [[nodiscard]] double measure(const Field& u, std::span<const double> speeds);

private:
  Scheme scheme_;
  GridDivergence divergence_;
  Slab balance_;
};

}  // namespace divfree
