#pragma once

#include "divfree/arrays/field.hpp"

namespace divfree {

/// Sums over the values whose volume is not 0.
struct Totals {
  double sum = 0;        ///< ∫ ρ, compensated. NaN if a value is not finite.
  double magnitude = 0;  ///< ∫ |ρ|
  double lowest = 0;     ///< The most negative of volume · ρ, or 0.
};

/// Integrates any number of frames against one set of volumes, which must outlive it.
class Integrator {
public:
  explicit Integrator(const Slab& volumes);
  /// Collective.
  [[nodiscard]] Totals operator()(const Slab& values) const;
  /// The same for this rank's values as float32.
  [[nodiscard]] Totals operator()(std::span<const float> values) const;

private:
  const Slab& volumes_;
  /// For each block of volumes, the first that equals it. A grid has few, so they stay in cache.
  std::vector<const double*> blocks_;
};

/// Collective.
[[nodiscard]] Totals integrate(const Slab& values, const Slab& volumes);

}  // namespace divfree
