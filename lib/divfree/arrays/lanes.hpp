#pragma once

#include <array>

#include "divfree/arrays/line_sweep.hpp"
#include "divfree/base/vectorised.hpp"

namespace divfree {

/// One point of several lines side by side, so that work along the lines vectorises across them.
struct alignas(64) Lanes : std::array<double, 16> {
  static constexpr Index count = 16;

  /// Returns the `width` values from `lane` on. `lane` must be a multiple of the width.
  template <int width>
  [[nodiscard]] Pack<width>& pack(Index lane) {
    return *reinterpret_cast<Pack<width>*>(data() + lane);
  }
  template <int width>
  [[nodiscard]] const Pack<width>& pack(Index lane) const {
    return *reinterpret_cast<const Pack<width>*>(data() + lane);
  }
};

/// Returns room for `count` rows, until the next call. All transforms share it, so that it stays in
/// the cache.
[[nodiscard]] Lanes* work_rows(std::size_t count);

/// Sets rows[place] to zero, for each place.
void clear(Lanes* rows, std::span<const Index> places);

/// Copies point j of the lines from `first` on into rows[places[j]]. Lanes beyond the last line
/// get zeros.
void to_lanes(const ConstLines& from, Index first, Lanes* rows, const Index* places);

/// Copies rows[places[j]] back to point j of the lines from `first` on, or adds it to that point.
void from_lanes(const Lanes* rows, const Index* places, const Lines& to, Index first, bool add);

}  // namespace divfree
