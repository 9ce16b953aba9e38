#include "divfree/arrays/streaming.hpp"

#include <algorithm>
#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace divfree {

void copy_into_cache(std::span<const double> values, double* to) {
  vectorised([=, distance = reading_distance(std::ssize(values))](auto width) {
    std::size_t k = 0;
    for (; k + width <= values.size(); k += width) {
      read_ahead(&values[k], distance);
      unaligned<width>(to + k) = unaligned<width>(&values[k]);
    }
    for (; k < values.size(); ++k) to[k] = values[k];
  });
}

#ifdef __x86_64__

namespace {

void write_past_cache(const Pack<2>& values, double* to) { _mm_stream_pd(to, values); }
[[gnu::target("avx")]] void write_past_cache(const Pack<4>& values, double* to) {
  _mm256_stream_pd(to, values);
}
[[gnu::target("avx512f")]] void write_past_cache(const Pack<8>& values, double* to) {
  _mm512_stream_pd(to, values);
}

}  // namespace

void copy_past_cache(std::span<const double> values, double* to) {
  vectorised([=, distance = reading_distance(std::ssize(values))](auto width) {
    // Only whole cache lines go past the cache.
    constexpr std::size_t line = 8;
    const std::size_t first =
        std::min(values.size(), -(reinterpret_cast<std::uintptr_t>(to) / sizeof(double)) % line);
    const std::size_t end = first + (values.size() - first) / line * line;
    for (std::size_t k = 0; k < first; ++k) to[k] = values[k];
    for (std::size_t k = first; k < end; k += width) {
      read_ahead(&values[k], distance);
      const Pack<width> pack = unaligned<width>(&values[k]);
      write_past_cache(pack, to + k);
    }
    for (std::size_t k = end; k < values.size(); ++k) to[k] = values[k];
  });
}

void finish_copies() { _mm_sfence(); }

#else

void copy_past_cache(std::span<const double> values, double* to) { copy_into_cache(values, to); }
void finish_copies() {}

#endif

}  // namespace divfree
