#pragma once

#include <type_traits>

// One build must run on every node of a cluster, so it cannot assume wide registers. Hot loops are
// compiled once for each width, and the processor picks.

namespace divfree {

/// How many doubles a vector register holds: 2, 4 or 8. Tests may lower it.
[[nodiscard]] int& register_width();

namespace detail {

template <int width>
struct PackOf {
  using Type [[gnu::vector_size(width * sizeof(double))]] = double;
};

// Each of these functions calls a copy of `work`. The compiler then knows that no store through a
// pointer changes the captured values.
template <class Work>
[[gnu::flatten, gnu::noinline]] void run_narrow(const Work& work) {
  Work{work}(std::integral_constant<int, 2>());
}

#ifdef __x86_64__
template <class Work>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_avx2(const Work& work) {
  Work{work}(std::integral_constant<int, 4>());
}

template <class Work>
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,fma")]] void run_avx512(const Work& work) {
  Work{work}(std::integral_constant<int, 8>());
}
#endif

}  // namespace detail

/// A vector register of `width` doubles, with elementwise arithmetic.
template <int width>
using Pack = typename detail::PackOf<width>::Type;

/// Calls `work` with the register width as a compile-time constant. Everything that `work` calls is
/// inlined and compiled for that width, so it should hold loops and little else.
template <class Work>
void vectorised(const Work& work) {
#ifdef __x86_64__
  if (register_width() == 8) return detail::run_avx512(work);
  if (register_width() == 4) return detail::run_avx2(work);
#endif
  detail::run_narrow(work);
}

}  // namespace divfree
