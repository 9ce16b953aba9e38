#pragma once

// A pattern that fades slowly leaves a residual far under the floor of any one frame. Unlike the
// error of a difference, that residual is in phase with the pattern, and so adds up over time.

#include <span>

#include "divfree/arrays/field.hpp"

namespace divfree {

/// Integrals over one frame, where p is the density less its mean and r is the residual.
struct DampingFigures {
  double in_phase = 0;  ///< ∫ p r
  double variance = 0;  ///< ∫ p²
};

/// Each slab has an integral over each control volume. A density that is uniform but for its
/// relative `precision` has no pattern, and gives zeros. Collective.
[[nodiscard]] DampingFigures measure_damping(const Slab& volumes, const Slab& masses,
                                             const Slab& residual, double precision);

struct DampingAt {
  double time = 0;
  DampingFigures figures;
};

/// The share of its amplitude that the pattern gains over these frames without a flux to explain
/// it. A loss is negative.
[[nodiscard]] double unexplained_gain(std::span<const DampingAt> frames);

}  // namespace divfree
