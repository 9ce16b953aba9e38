#include "divfree/run/memory.hpp"

#include <algorithm>

#include <sys/resource.h>
#include <unistd.h>

#include "divfree/base/error.hpp"

namespace divfree {

MemoryLimit::MemoryLimit(const Comm& world) {
  rlimit own{};
  getrlimit(RLIMIT_AS, &own);
  const double node =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGE_SIZE));
  bytes_ = -world.max(-std::min(node / world.node().size(), static_cast<double>(own.rlim_cur)));
}

void MemoryLimit::require(double array_bytes) const {
  if (array_bytes + overhead <= bytes_) return;
  fail(
      "this job needs at least {:.3g} GB of memory on each rank, and each has {:.3g} GB. Run it on "
      "more nodes, or check --axes",
      (array_bytes + overhead) / 1e9, bytes_ / 1e9);
}

}  // namespace divfree
