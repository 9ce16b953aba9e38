#pragma once

// Internal: the arrays of a mesh file pass through memory a block at a time.

#include <cmath>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

[[noreturn]] void refuse_fraction(double value, std::string_view what);

/// @throws Error, naming `what`, if the value is not a whole number.
[[nodiscard]] inline Index whole_number(double value, std::string_view what) {
  const Index number = std::abs(value) <= 0x1p53 ? static_cast<Index>(value) : 0;
  if (static_cast<double>(number) != value) refuse_fraction(value, what);
  return number;
}

/// The numbers of an array, which are read in order. A copy reads on from the same place by itself.
class NumberStream {
public:
  /// Replaces a block by the next, which is not empty.
  using ReadBlock = std::function<void(std::vector<double>& block)>;

  /// `label` names the array in messages.
  NumberStream(std::string label, Index size, ReadBlock read_block)
      : label_(std::move(label)), left_(size), read_block_(std::move(read_block)) {}

  /// How many numbers are still to come.
  [[nodiscard]] Index left() const { return left_; }

  double next() {
    if (at_ == block_.size()) refill();
    --left_;
    return block_[at_++];
  }
  Index next_whole(std::string_view what) { return whole_number(next(), what); }
  /// The numbers are decoded all the same, so that damage is seen.
  void skip(Index count);
  /// @throws Error if they would not fit in memory.
  [[nodiscard]] std::vector<double> rest();

private:
  void refill();

  std::string label_;
  Index left_;
  ReadBlock read_block_;
  std::vector<double> block_;
  std::size_t at_ = 0;
};

[[nodiscard]] bool have_same_numbers(NumberStream a, NumberStream b);

}  // namespace divfree
