#include "divfree/base/memory_cap.hpp"

#include <fstream>
#include <map>
#include <string>

#include <boost/test/unit_test.hpp>
#include <unistd.h>

namespace divfree::test {
namespace {

namespace fs = std::filesystem;

/// The smallest pool on a machine with these memberships, and these files below /sys/fs/cgroup.
MemoryPool pool_with(const std::string& memberships, const std::map<fs::path, std::string>& files) {
  const fs::path root = fs::temp_directory_path() / ("divfree_root_" + std::to_string(getpid()));
  const auto write = [&](const fs::path& path, const std::string& text) {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  };
  write("proc/self/cgroup", memberships);
  for (const auto& [path, text] : files) write("sys/fs/cgroup" / path, text);
  const MemoryPool pool = smallest_memory_pool(root);
  fs::remove_all(root);
  return pool;
}

BOOST_AUTO_TEST_SUITE(memory_cap)

BOOST_AUTO_TEST_CASE(a_job_is_held_by_the_tightest_group_above_it) {
  const MemoryPool pool =
      pool_with("0::/slurm/job_7/step_0/task_1", {{"slurm/memory.max", "300000000"},
                                                  {"slurm/job_7/memory.max", "200000000"},
                                                  {"slurm/job_7/step_0/memory.max", "200000000"},
                                                  {"slurm/job_7/step_0/task_1/memory.max", "max"},
                                                  {"slurm/job_8/memory.max", "1000"}});
  BOOST_TEST(pool.bytes == 2e8);
  BOOST_TEST(pool.group.filename() == "job_7");
}

BOOST_AUTO_TEST_CASE(version_1_and_containers_are_read_too) {
  BOOST_TEST(pool_with("5:cpu,cpuacct:/other\n4:memory:/job\n0::/",
                       {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                        {"memory/job/memory.limit_in_bytes", "100000000"}})
                 .bytes == 1e8);
  BOOST_TEST(pool_with("0::/", {{"memory.max", "100000000"}}).bytes == 1e8);
}

BOOST_AUTO_TEST_CASE(without_a_limit_the_pool_is_the_node) {
  std::string label;
  double kibibytes = 0;
  std::ifstream("/proc/meminfo") >> label >> kibibytes;
  const MemoryPool pool = pool_with("0::/user", {{"user/memory.max", "max"}});
  BOOST_TEST(pool.group.empty());
  BOOST_TEST(pool.bytes >= 1024 * kibibytes);  // A container may show less there.
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace divfree::test
