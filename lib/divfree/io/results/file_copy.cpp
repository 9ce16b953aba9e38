#include "divfree/io/results/file_copy.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "divfree/base/error.hpp"
#include "divfree/base/handle.hpp"
#include "divfree/io/results/write_failure.hpp"

namespace divfree {

namespace fs = std::filesystem;
using Descriptor = Handle<int, ::close, -1>;

void copy_all_but(std::vector<Range> gaps, const fs::path& input, const fs::path& copy) {
  const auto require = [&](bool succeeded) {
    if (!succeeded) fail_to_write(copy);
  };
  std::error_code ignored;  // Some file systems have no permissions.
  fs::permissions(
      copy,
      (fs::status(input).permissions() & fs::status(copy).permissions()) | fs::perms::owner_write,
      ignored);
  const Descriptor from(::open(input.c_str(), O_RDONLY));
  Descriptor to(::open(copy.c_str(), O_WRONLY | O_TRUNC));
  const auto size = static_cast<Index>(fs::file_size(input));
  require(from.valid() && to.valid() && ftruncate(to, size) == 0);
  std::ranges::sort(gaps, {}, &Range::begin);
  gaps.push_back({size, size});
  off_t position = 0;
  for (const Range gap : gaps) {
    require(lseek(to, position, SEEK_SET) >= 0);
    while (position < gap.begin) require(sendfile(to, from, &position, gap.begin - position) > 0);
    position = std::max<off_t>(position, gap.end);
  }
  require(::close(to.take()) == 0);
}

void reserve_space(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDWR));
  const int error = posix_fallocate(file, 0, static_cast<off_t>(fs::file_size(path)));
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) fail_to_write(path, error);
}

void sync_to_disk(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY));
  if ((fs::is_directory(path) ? syncfs(file) : fdatasync(file)) != 0) fail_to_write(path);
}

}  // namespace divfree
