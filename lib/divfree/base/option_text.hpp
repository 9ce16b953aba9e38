#pragma once

#include <map>
#include <string>
#include <vector>

#include "divfree/base/index.hpp"

// These functions parse the values of options. `option` is the name that an error message shows.

namespace divfree {

/// Splits at commas outside brackets, and trims spaces.
[[nodiscard]] std::vector<std::string> split_list(std::string_view text);

/// Parses a list of finite numbers, each of which may be a formula such as 2*pi/64.
[[nodiscard]] std::vector<double> parse_numbers(const std::string& text, std::string_view option);
/// Parses exactly `count` numbers. A single number is repeated `count` times.
[[nodiscard]] std::vector<double> parse_numbers(const std::string& text, std::string_view option,
                                                std::size_t count, std::string_view each);

/// Parses text such as "a=1,b=2". An entry with no key gets the key "".
[[nodiscard]] std::map<std::string, std::string> parse_assignments(std::string_view text,
                                                                   std::string_view option);

struct Slice {
  Range range;
  Index step = 1;
  [[nodiscard]] bool contains(Index i) const {
    return range.contains(i) && (i - range.begin) % step == 0;
  }
};

/// Parses "A:B", "A:B:STEP" or "A" as a selection from `count` items. As in Python, B is excluded,
/// either bound may be left out, and negative bounds count from the end. Empty text selects all.
/// @throws Error if it selects nothing or reaches past the end.
[[nodiscard]] Slice parse_slice(std::string_view text, Index count, std::string_view option);
/// Returns the indices that a comma-separated list of slices selects, up to a few thousand.
[[nodiscard]] std::vector<Index> parse_indices(std::string_view text, Index count,
                                               std::string_view option);
/// Parses one slice that has no step.
[[nodiscard]] Range parse_range(std::string_view text, Index count, std::string_view option);

}  // namespace divfree
