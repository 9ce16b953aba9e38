#pragma once

#include <set>
#include <string>
#include <vector>

#include "divfree/io/other_arrays.hpp"

namespace divfree {

/// Which arrays an export shows, of those that the program makes and the input's other arrays.
class ExportChoice {
public:
  ExportChoice() = default;
  /// `wanted` is the user's list. If that is empty, everything is shown, up to a limit on the other
  /// arrays. They are looked for beside `input`, unless that is null. Does not communicate.
  /// @throws Error if the list names an array that there is not.
  ExportChoice(std::vector<std::string> made, const FieldSpec* input, const std::string& wanted);

  [[nodiscard]] bool wants(const std::string& array) const { return wanted_.contains(array); }
  [[nodiscard]] std::size_t size() const { return wanted_.size(); }
  /// The wanted other arrays of any input of the run.
  [[nodiscard]] std::vector<OtherArray> other_arrays(const FieldSpec& input) const;
  /// How many numbers those have for each point.
  [[nodiscard]] std::size_t other_values() const { return other_values_; }
  /// Says what was left out for its size, if anything was.
  [[nodiscard]] std::string advice() const;

private:
  std::vector<std::string> made_;
  std::set<std::string> wanted_;
  std::vector<std::string> left_out_;
  std::size_t other_values_ = 0;
};

}  // namespace divfree
