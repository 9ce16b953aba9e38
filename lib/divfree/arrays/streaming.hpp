#pragma once

// Tools for loops that go once through arrays too large for the cache, and do little arithmetic.

#include <algorithm>
#include <span>

#include "divfree/arrays/field.hpp"
#include "divfree/base/vectorised.hpp"

namespace divfree {

namespace detail {

template <int width>
struct UnalignedPackOf {
  using Type [[gnu::vector_size(width * sizeof(double)), gnu::aligned(alignof(double))]] = double;
};

}  // namespace detail

/// The `width` values from any address on, as a pack.
template <int width>
[[nodiscard]] typename detail::UnalignedPackOf<width>::Type& unaligned(double* values) {
  return *reinterpret_cast<typename detail::UnalignedPackOf<width>::Type*>(values);
}
template <int width>
[[nodiscard]] const typename detail::UnalignedPackOf<width>::Type& unaligned(const double* values) {
  return *reinterpret_cast<const typename detail::UnalignedPackOf<width>::Type*>(values);
}

/// How far a loop that takes turns between several arrays, `turn` values at a time, should read
/// ahead in each. Its next turn then arrives during the others, which the processor's own
/// prefetching does not achieve.
[[nodiscard]] inline Index reading_distance(Index turn) {
  return std::clamp<Index>(turn, 256, 4096);
}
/// Asks for the value `distance` further on, which need not exist.
inline void read_ahead(const double* value, Index distance) {
  __builtin_prefetch(value + distance);
}

/// Whether this rank's part is over 16 MB, and so will have left the cache before it is read again.
[[nodiscard]] inline bool outgrows_cache(const Slab& slab) { return slab.size() > Index{1} << 21; }

/// Copies values, and reads ahead of them.
void copy_into_cache(std::span<const double> values, double* to);
/// Copies values straight to memory, without first loading their target into the cache.
void copy_past_cache(std::span<const double> values, double* to);
/// Orders the writes of `copy_past_cache` before all later ones, as other cores see them.
void finish_copies();

}  // namespace divfree
