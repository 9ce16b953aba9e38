#include "divfree/programs/common/series.hpp"

#include <span>

namespace divfree {

std::vector<TimeWeight> time_derivative(const TimeSeries& series, Frame frame) {
  const std::span<const double> times = series.times(frame.sample);
  return time_derivative(frame.time, series.length(), [&](Index time) { return times[time]; });
}

}  // namespace divfree
