#include "divfree/base/memory_cap.hpp"

#include <fstream>
#include <string>

#include <sys/resource.h>
#include <unistd.h>

namespace divfree {

namespace fs = std::filesystem;

MemoryPool smallest_memory_pool(const fs::path& root) {
  MemoryPool pool{
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGE_SIZE)),
      {}};
  // Each line is number:controllers:group. Version 2 of control groups names no controllers.
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(memberships, number, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, group)) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* limit = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    fs::path folder = root / "sys/fs/cgroup" / controllers;
    for (const fs::path& level : fs::path(group)) {
      folder /= level.relative_path();
      double bytes = 0;
      if (std::ifstream(folder / limit) >> bytes && bytes < pool.bytes) pool = {bytes, folder};
    }
  }
  return pool;
}

double address_space_bytes() {
  rlimit own{};
  getrlimit(RLIMIT_AS, &own);
  return static_cast<double>(own.rlim_cur);
}

}  // namespace divfree
