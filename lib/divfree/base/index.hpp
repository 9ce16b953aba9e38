#pragma once

#include <algorithm>
#include <cstdint>

namespace divfree {

using Index = std::int64_t;

/// The indices begin, ..., end − 1.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end <= begin; }
  [[nodiscard]] bool contains(Index i) const { return begin <= i && i < end; }
  [[nodiscard]] Range intersect(Range other) const {
    const Index first = std::max(begin, other.begin);
    return {first, std::max(first, std::min(end, other.end))};
  }
  bool operator==(const Range&) const = default;
};

inline Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// Cuts `count` items into `parts` consecutive shares, whose sizes differ by at most one, and
/// returns the share with the number `part`.
inline Range even_share(Index count, Index parts, Index part) {
  return {ceil_div(count * part, parts), ceil_div(count * (part + 1), parts)};
}

/// Returns the number of the even_share that holds `item`.
inline int even_owner(Index count, Index parts, Index item) {
  return static_cast<int>(item * parts / count);
}

}  // namespace divfree
