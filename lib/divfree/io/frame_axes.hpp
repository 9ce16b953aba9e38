#pragma once

#include <memory>
#include <string>
#include <vector>

#include "divfree/io/stored_field.hpp"

namespace divfree {

/// An axis of samples or times, as its dimension scale labels it.
struct FrameAxis {
  std::string name, unit;
  /// Its entries are labelled by numbers or by text. With neither, they are counted from 0.
  std::vector<double> numbers;
  std::vector<std::string> texts;
  bool is_time = false;
  Index extent = 1;
  /// By how much the number of a sample, or of a time, grows with one step along it.
  Index stride = 1;

  [[nodiscard]] Index entry(Frame frame) const {
    return (is_time ? frame.time : frame.sample) / stride % extent;
  }
  [[nodiscard]] double number(Frame frame) const {
    return numbers.empty() ? static_cast<double>(entry(frame)) : numbers[entry(frame)];
  }
  /// As in "level 500 hPa".
  [[nodiscard]] std::string label(Frame frame) const;
};

/// The axes that a dataset's frames lie along, such as members, levels and lead times. There are
/// none if the number of a sample says as much. Times count from the dataset's first.
class FrameAxes {
public:
  FrameAxes() = default;
  explicit FrameAxes(const StoredArray& array);

  [[nodiscard]] const std::vector<FrameAxis>& all() const { return *axes_; }
  /// As in " (member 3, level 500 hPa, step 6 hours)", or empty.
  [[nodiscard]] std::string labels(Frame frame, bool with_time = true) const;

private:
  std::shared_ptr<const std::vector<FrameAxis>> axes_ =
      std::make_shared<const std::vector<FrameAxis>>();
};

}  // namespace divfree
