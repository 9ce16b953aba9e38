#pragma once

#include "divfree/arrays/field.hpp"

namespace divfree {

/// The integrals of a field ρ. Values whose volume is 0 do not count.
struct Totals {
  double sum = 0;        ///< ∫ ρ by compensated summation, or NaN if a value is not finite.
  double magnitude = 0;  ///< ∫ |ρ|
  double lowest = 0;     ///< The most negative product volume · ρ, or 0 if there is none.
};

/// Integrates any number of frames against one set of volumes, which must outlive it.
class Integrator {
public:
  explicit Integrator(const Slab& volumes);
  /// Collective.
  [[nodiscard]] Totals operator()(const Slab& values) const;
  /// Integrates float32 values, of which each rank passes its own part. Collective.
  [[nodiscard]] Totals operator()(std::span<const float> values) const;

private:
  const Slab& volumes_;
  /// For each block of volumes, the address of the first block with the same contents. A grid has
  /// few distinct blocks, so they stay in the cache.
  std::vector<const double*> blocks_;
};

/// Collective.
[[nodiscard]] Totals integrate(const Slab& values, const Slab& volumes);

}  // namespace divfree
