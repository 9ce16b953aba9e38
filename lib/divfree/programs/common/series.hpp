#pragma once

#include <vector>

#include "divfree/check/time_derivative.hpp"
#include "divfree/io/time_series.hpp"

namespace divfree {

/// The weights of d/dt at a frame, from the times of its sample in whichever files hold them.
[[nodiscard]] std::vector<TimeWeight> time_derivative(const TimeSeries& series, Frame frame);

}  // namespace divfree
