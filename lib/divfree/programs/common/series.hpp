#pragma once

#include <vector>

#include "divfree/check/time_derivative.hpp"
#include "divfree/io/input_field.hpp"

namespace divfree {

/// The input's field in every file of its series, selected or not, in the order of time.
[[nodiscard]] std::vector<const FieldSpec*> series_of(const InputField& input);

/// The times of a sample in every file of a series.
[[nodiscard]] std::vector<double> series_times(const std::vector<const FieldSpec*>& series,
                                               Index sample);

/// The weights of d/dt at a frame, from the times of its sample in whichever files hold them.
[[nodiscard]] std::vector<TimeWeight> time_derivative(const std::vector<const FieldSpec*>& series,
                                                      Frame frame);

}  // namespace divfree
