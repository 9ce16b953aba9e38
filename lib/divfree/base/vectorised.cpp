#include "divfree/base/vectorised.hpp"

namespace divfree {

int& register_width() {
  static int width = [] {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) return 8;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 4;
#endif
    return 2;
  }();
  return width;
}

}  // namespace divfree
