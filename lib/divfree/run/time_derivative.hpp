#pragma once

#include <vector>

#include "divfree/run/cases.hpp"

namespace divfree {

/// The specs of a case's group in every input file, selected or not, in the order of time.
[[nodiscard]] std::vector<const FieldSpec*> series_of(const InputField& input);

struct WeightedFrame {
  Frame frame;
  double weight;
  double lapse = 0;  ///< Its time less that of the frame in question.
};

/// d/dt at a frame, from the parabola through it and its two nearest neighbours; from a line if the
/// series has two frames, and nothing if it has one.
[[nodiscard]] std::vector<WeightedFrame> time_derivative(
    const std::vector<const FieldSpec*>& series, Frame frame);

}  // namespace divfree
