#include "divfree/base/memory_cap.hpp"

#include <fstream>
#include <string>

#include <cblas.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "divfree/base/error.hpp"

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

void reserve_blas_workspace() {
  constexpr std::size_t bytes = std::size_t{128} << 20;
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) fail("out of memory at the start. Raise `ulimit -v` or `ulimit -d`");
  munmap(room, bytes);
  const double matrix = 1;
  double values = 1;
  cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, 1, 1, 1, &matrix, 1,
              &values, 1);
}

}  // namespace divfree
