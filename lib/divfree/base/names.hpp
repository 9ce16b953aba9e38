#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"

namespace divfree {

/// Returns the enumerator whose entry in `names` is `text`. If there is none, the error names the
/// setting as `what`.
template <class Enum>
Enum parse_name(std::string_view text, std::span<const std::string_view> names,
                std::string_view what) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) {
    refuse("'{}' is not a known {}. Use one of: {}", text, what, fmt::join(names, ", "));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace divfree
