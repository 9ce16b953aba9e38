#pragma once

#include <span>
#include <vector>

namespace divfree {

/// Adds whole turns to continuous angles, where taking the shorter way round at each step may have
/// miscounted them: past a stray point, and close to the centre, where one step can turn by more
/// than π and noise hides the angle. The motion is anticlockwise if `sense` is 1, and clockwise if
/// it is -1. `rate` is a guess of |L| / m.
[[nodiscard]] std::vector<double> recount_turns(std::span<const double> times,
                                                std::span<const double> radii,
                                                std::span<const double> angles, double sense,
                                                double rate);

}  // namespace divfree
