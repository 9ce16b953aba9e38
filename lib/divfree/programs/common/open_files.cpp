#include "divfree/programs/common/open_files.hpp"

#include <sys/resource.h>

#include "divfree/base/error.hpp"

namespace divfree {

void allow_open_files(const Comm& world, Index count) {
  world.fail_together([&] {
    // This many further files are allowed for MPI, the locks and the export.
    constexpr Index others = 64;
    const auto needed = static_cast<rlim_t>(count + others);
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (needed > limit.rlim_max) {
      refuse(
          "this run keeps about {} files open, and `ulimit -Hn` allows {}. Raise that, or join the "
          "inputs into fewer files",
          needed, limit.rlim_max);
    }
    if (needed <= limit.rlim_cur / 2) return;  // Some MPI libraries open each file twice.
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  });
}

}  // namespace divfree
