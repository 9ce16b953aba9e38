#pragma once

#include <map>
#include <string>
#include <vector>

#include "divfree/base/index.hpp"

// The small grammars of option values. `option` is the name that a refusal shows.

namespace divfree {

/// Splits at commas outside brackets, and trims spaces.
[[nodiscard]] std::vector<std::string> split_list(std::string_view text);

/// Finite numbers, each of which may be arithmetic such as 2*pi/64.
[[nodiscard]] std::vector<double> parse_numbers(const std::string& text, std::string_view option);
/// As many as asked for; a single one serves for all.
[[nodiscard]] std::vector<double> parse_numbers(const std::string& text, std::string_view option,
                                                std::size_t count, std::string_view each);

/// "a=1,b=2". An entry with no key is filed under "".
[[nodiscard]] std::map<std::string, std::string> parse_assignments(std::string_view text,
                                                                   std::string_view option);

struct Slice {
  Range range;
  Index step = 1;
  [[nodiscard]] bool contains(Index i) const {
    return range.contains(i) && (i - range.begin) % step == 0;
  }
};

/// "A:B", "A:B:STEP" or "A", of `count` items. As in Python, B is excluded, either may be left out,
/// and negative ones count from the end. Empty text takes all.
/// @throws Error if it selects nothing or reaches past the end.
[[nodiscard]] Slice parse_slice(std::string_view text, Index count, std::string_view option);
/// All that a comma-separated list of slices selects, up to a few thousand.
[[nodiscard]] std::vector<Index> parse_indices(std::string_view text, Index count,
                                               std::string_view option);
/// One slice without a step.
[[nodiscard]] Range parse_range(std::string_view text, Index count, std::string_view option);

}  // namespace divfree
