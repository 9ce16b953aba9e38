#include "divfree/io/pending_outputs.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <ranges>

#include <fcntl.h>
#include <sys/file.h>

#include "divfree/base/error.hpp"
#include "divfree/io/write_failure.hpp"

namespace divfree {

namespace fs = std::filesystem;

namespace {

[[noreturn]] void refuse_unwritable(const fs::path& path, const std::string& cause) {
  refuse("cannot write '{}': {}. Choose a folder that exists and that you may write to",
         path.string(), cause);
}

}  // namespace

PendingOutputs::PendingOutputs(Comm comm, std::vector<fs::path> inputs)
    : comm_(std::move(comm)), inputs_(std::move(inputs)) {}

/// Two runs with one output would mix their partial files. A lock on the first keeps them apart.
void PendingOutputs::lock(const fs::path& path) {
  if (lock_.valid()) return;
  const fs::path name = path.string() + ".partial.lock";
  claim(name);
  lock_ = decltype(lock_)(open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock_.valid()) refuse_unwritable(path, std::strerror(errno));
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    refuse("another run is writing '{}'. Wait for it, or choose another name", path.string());
  }
  lock_path_ = name;
}

void PendingOutputs::claim(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path, error)) {
    for (const fs::path& input : inputs_) {
      if (!fs::equivalent(path, input, error)) continue;
      refuse("the output '{}' is the input '{}', which is never changed. Choose another name",
             path.string(), input.string());
    }
  }
  const fs::path unique = fs::weakly_canonical(fs::absolute(path), error);
  if (error) refuse_unwritable(path, error.message());
  if (!claimed_.insert(unique).second) {
    refuse("two outputs would both be '{}'. Give each a name of its own", path.string());
  }
}

fs::path PendingOutputs::add(const fs::path& path, bool replace, bool folder) {
  fs::path partial = path.string() + ".partial";
  comm_.on_root([&] {
    claim(path);
    claim(partial);
    if (resumes_commit_) return;
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (fs::exists(status) && !(folder ? fs::is_directory(status) : fs::is_regular_file(status))) {
      refuse("'{}' exists and is not a {}. Choose another name", path.string(),
             folder ? "folder" : "regular file");
    }
    if (fs::exists(status) && !replace) {
      refuse("'{}' exists. Pass --overwrite to replace it, or choose another name", path.string());
    }
    lock(path);
    if (takes_over_ && !fs::is_symlink(partial, error) && fs::exists(partial, error)) return;
    // What a killed run left behind goes first, so that no link is written through.
    if (folder) {
      fs::remove_all(partial, error);
      if (!fs::create_directory(partial, error)) refuse_unwritable(path, error.message());
    } else {
      fs::remove(partial, error);
      if (!std::ofstream(partial)) refuse_unwritable(path, std::strerror(errno));
    }
  });
  entries_.push_back({partial, path});
  return partial;
}

fs::path PendingOutputs::add_file(const fs::path& path, bool replace) {
  return add(path, replace, false);
}

fs::path PendingOutputs::add_folder(const fs::path& path, bool replace) {
  return add(path, replace, true);
}

fs::path PendingOutputs::add_scratch(const fs::path& path) {
  fs::path partial = add(path, true, false);
  entries_.back().final.clear();
  return partial;
}

void PendingOutputs::make_folder(const fs::path& path) {
  comm_.on_root([&] {
    fs::path folder;
    for (const fs::path& level : path) {
      folder /= level;
      std::error_code error;
      if (fs::is_directory(folder, error)) continue;
      if (!fs::create_directory(folder, error)) refuse_unwritable(path, error.message());
      new_folders_.push_back(folder);
    }
  });
}

void PendingOutputs::rename(const Entry& entry) {
  if (entry.final.empty()) return;
  if (!fs::is_directory(entry.final)) {
    fs::rename(entry.partial, entry.final);
    return;
  }
  for (const auto& file : fs::directory_iterator(entry.partial)) {
    fs::rename(file.path(), entry.final / file.path().filename());
  }
}

void PendingOutputs::commit() {
  comm_.on_root([&] {
    for (const Entry& entry : entries_) {
      if (!resumes_commit_ || fs::exists(entry.partial)) rename(entry);
    }
    // The journal, which was added first, outlives everything that it speaks of.
    for (const Entry& entry : std::views::reverse(entries_)) fs::remove_all(entry.partial);
  });
}

void PendingOutputs::commit(const fs::path& path) {
  comm_.on_root([&] { rename(*std::ranges::find(entries_, path, &Entry::final)); });
}

void PendingOutputs::discard() noexcept {
  std::error_code ignored;
  for (const Entry& entry : entries_) {
    if (!takes_over_) fs::remove_all(entry.partial, ignored);
  }
  fs::remove(lock_path_, ignored);
  // Only empty folders can be removed, so those with results stay.
  while (!new_folders_.empty()) {
    fs::remove(new_folders_.back(), ignored);
    new_folders_.pop_back();
  }
}

void write_text(const fs::path& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) fail_to_write(path);
}

}  // namespace divfree
