#pragma once

#include "divfree/enforce/orbits/orbit_fit.hpp"

namespace divfree {

/// Fits an orbit again without the constraint on those steps whose integral cannot be trusted.
///
/// Where the times do not resolve a close approach, no polynomial through log r gives ∫ dt / r².
/// The constraint on such a step is wrong, and meeting it would move even an exact orbit. A step is
/// therefore left free, as a gap is, if the orbit turns fast there and the given points miss its
/// constraint by far more than they miss the others. If there is no such step, the fit is returned
/// as it is.
/// @throws Error if no orbit fits the steps that remain.
[[nodiscard]] OrbitFit free_unresolved_steps(OrbitFit fit);

}  // namespace divfree
