#include "divfree/io/results/output_locks.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "divfree/io/results/write_failure.hpp"

namespace divfree {

namespace fs = std::filesystem;

namespace {

bool is_name_of(const fs::path& name, int file) {
  struct stat named {};
  struct stat opened {};
  return lstat(name.c_str(), &named) == 0 && fstat(file, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

}  // namespace

fs::path OutputLocks::lock_of(const fs::path& output) { return output.string() + ".partial.lock"; }

bool OutputLocks::link_to_newest(const fs::path& lock) const {
  if (files_.empty() || link(newest_.c_str(), lock.c_str()) != 0) return false;
  if (is_name_of(lock, files_.back())) return true;
  // Some network file systems show a hard link as a file of its own, which would not be locked.
  unlink(lock.c_str());
  return false;
}

void OutputLocks::acquire(const fs::path& output) {
  const fs::path lock = lock_of(output);
  while (!link_to_newest(lock)) {
    Descriptor file(open(lock.c_str(), O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0666));
    const bool is_new = file.valid();
    if (!is_new && errno == EEXIST) {
      file = Descriptor(open(lock.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
      if (!file.valid() && errno == ENOENT) continue;  // Its run has just ended.
    }
    if (!file.valid()) refuse_unwritable(output, std::strerror(errno));
    if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      refuse("another run is writing '{}'. Wait for it, or choose another name", output.string());
    if (!is_name_of(lock, file)) continue;  // It was removed before it was locked.
    if (is_new) {
      files_.push_back(std::move(file));
      newest_ = lock;
      break;
    }
    // A killed run left this file. It is replaced, since that run's other locks are links to it.
    if (unlink(lock.c_str()) != 0) refuse_unwritable(output, std::strerror(errno));
  }
  held_[output] = files_.back();
}

bool OutputLocks::is_lost(const fs::path& output) const {
  const auto found = held_.find(output);
  return found != held_.end() && !is_name_of(lock_of(output), found->second);
}

void OutputLocks::release() noexcept {
  for (const auto& [output, file] : held_) {
    if (!is_lost(output)) unlink(lock_of(output).c_str());
  }
  held_.clear();
  files_.clear();
}

}  // namespace divfree
