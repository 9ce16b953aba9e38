#include "divfree/io/results/pending_outputs.hpp"

#include <algorithm>
#include <fstream>
#include <optional>
#include <ranges>

#include <sys/stat.h>

#include "divfree/base/error.hpp"
#include "divfree/io/results/write_failure.hpp"

namespace divfree {

namespace fs = std::filesystem;

namespace {

fs::path partial_of(const fs::path& path) { return path.string() + ".partial"; }

/// The file that says which run made an output's partial file.
fs::path mark_of(const fs::path& path) { return path.string() + ".partial.run"; }

bool is_marked(const fs::path& path, const std::string& run) {
  std::string mark;
  return std::ifstream(mark_of(path)) >> mark && mark == run;
}

bool has_partial(const fs::path& path) {
  std::error_code ignored;
  return !fs::is_symlink(partial_of(path), ignored) && fs::exists(partial_of(path), ignored);
}

std::optional<std::pair<dev_t, ino_t>> identity_of(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

}  // namespace

PendingOutputs::PendingOutputs(Comm comm, const std::vector<fs::path>& inputs)
    : comm_(std::move(comm)) {
  if (!comm_.is_root()) return;
  for (const fs::path& input : inputs) {
    if (const auto identity = identity_of(input)) inputs_.emplace(*identity, input);
  }
}

void PendingOutputs::require_unused(const fs::path& path) {
  if (const auto identity = identity_of(path); identity && inputs_.contains(*identity)) {
    refuse("the output '{}' is the input '{}', which is never changed. Choose another name",
           path.string(), inputs_.at(*identity).string());
  }
  std::error_code error;
  const fs::path unique = fs::weakly_canonical(fs::absolute(path), error);
  if (error) refuse_unwritable(path, error.message());
  if (!used_names_.insert(unique).second) {
    refuse("two outputs would both be '{}'. Give each a name of its own", path.string());
  }
}

fs::path PendingOutputs::add(const Entry& entry) {
  comm_.on_root([&] {
    require_unused(entry.path);
    for (const auto companion_of : {partial_of, mark_of, OutputLocks::lock_of}) {
      if (const std::string ending = companion_of(""); entry.path.string().ends_with(ending)) {
        refuse("'{}' ends in {}, as the working files of other runs do. Choose another name",
               entry.path.string(), ending);
      }
      require_unused(companion_of(entry.path));
    }
  });
  entries_.push_back(entry);
  return partial_of(entry.path);
}

fs::path PendingOutputs::add_file(const fs::path& path, bool replace) {
  return add({path, Kind::file, replace});
}

fs::path PendingOutputs::add_folder(const fs::path& path, bool replace) {
  return add({path, Kind::folder, replace});
}

fs::path PendingOutputs::add_scratch(const fs::path& path) {
  return add({path, Kind::scratch, true});
}

void PendingOutputs::make_folder(const fs::path& path) {
  comm_.on_root([&] {
    fs::path folder;
    for (const fs::path& level : path) {
      folder /= level;
      std::error_code error;
      if (fs::is_directory(folder, error)) continue;
      // Another run may be making the same folder, which is no error.
      if (fs::create_directory(folder, error)) new_folders_.push_back(folder);
      if (error) refuse_unwritable(path, error.message());
    }
  });
}

void PendingOutputs::claim() {
  comm_.on_root([&] {
    // All runs lock in one order, so that of two that start together only one is refused.
    std::map<fs::path, fs::path> in_order;
    for (const Entry& entry : entries_)
      in_order[fs::weakly_canonical(fs::absolute(entry.path))] = entry.path;
    for (const auto& [unique, path] : in_order) locks_.acquire(path);
  });
}

bool PendingOutputs::is_pending_from(const std::string& run, const fs::path& path) {
  return is_marked(path, run) && has_partial(path);
}

bool PendingOutputs::are_all_from(const std::string& run) const {
  return std::ranges::all_of(entries_, [&](const Entry& entry) {
    return entry.kind == Kind::scratch ||
           (is_marked(entry.path, run) && (has_partial(entry.path) || fs::exists(entry.path)));
  });
}

void PendingOutputs::require_free_name(const Entry& entry) {
  std::error_code ignored;
  const fs::file_status status = fs::status(entry.path, ignored);
  if (!fs::exists(status)) return;
  const bool is_folder = entry.kind == Kind::folder;
  if (!(is_folder ? fs::is_directory(status) : fs::is_regular_file(status))) {
    refuse("'{}' exists and is not a {}. Choose another name", entry.path.string(),
           is_folder ? "folder" : "regular file");
  }
  if (!entry.may_replace) {
    refuse("'{}' exists. Pass --overwrite to replace it, or choose another name",
           entry.path.string());
  }
}

void PendingOutputs::create(const Entry& entry, const std::string& run) const {
  const fs::path& path = entry.path;
  const bool is_scratch = entry.kind == Kind::scratch;
  if (takes_over_ && (is_scratch ? has_partial(path) : is_pending_from(run, path))) return;
  // What a killed run left behind goes first, so that no link is written through.
  std::error_code error;
  fs::remove(mark_of(path), error);
  if (entry.kind == Kind::folder) {
    fs::remove_all(partial_of(path), error);
    if (!fs::create_directory(partial_of(path), error)) refuse_unwritable(path, error.message());
  } else {
    fs::remove(partial_of(path), error);
    if (!std::ofstream(partial_of(path))) refuse_unwritable(path, std::strerror(errno));
  }
  if (!is_scratch && !run.empty()) write_text(mark_of(path), run);
}

void PendingOutputs::create(const std::string& run) {
  if (resumes_commit_) return;
  comm_.on_root([&] {
    std::ranges::for_each(entries_, require_free_name);
    for (const Entry& entry : entries_) {
      ++created_;
      create(entry, run);
    }
  });
  created_ = entries_.size();
}

void PendingOutputs::require_claim(const Entry& entry) const {
  if (!locks_.is_lost(entry.path)) return;
  fail("'{}' was removed or replaced, so another run may have written to '{}'. Run again alone",
       OutputLocks::lock_of(entry.path).string(), entry.path.string());
}

void PendingOutputs::rename(const Entry& entry) {
  if (entry.kind == Kind::scratch) return;
  if (!fs::is_directory(entry.path)) {
    fs::rename(partial_of(entry.path), entry.path);
    return;
  }
  for (const auto& file : fs::directory_iterator(partial_of(entry.path))) {
    fs::rename(file.path(), entry.path / file.path().filename());
  }
}

void PendingOutputs::remove_obsolete() const {
  for (const fs::path& path : obsolete_) {
    const auto identity = identity_of(path);
    if (identity && !inputs_.contains(*identity) && !used_names_.contains(fs::canonical(path)))
      fs::remove(path);
  }
}

void PendingOutputs::commit() {
  comm_.on_root([&] {
    for (const Entry& entry : entries_) require_claim(entry);
    for (const Entry& entry : entries_) {
      if (!resumes_commit_ || has_partial(entry.path)) rename(entry);
    }
    remove_obsolete();
    // The journal, which was added first, outlives the files that it speaks of. Their marks
    // outlive the journal, which is of no use without them.
    for (const Entry& entry : std::views::reverse(entries_)) fs::remove_all(partial_of(entry.path));
    for (const Entry& entry : entries_) fs::remove(mark_of(entry.path));
  });
  created_ = 0;
}

void PendingOutputs::commit(const fs::path& path) {
  comm_.on_root([&] {
    const Entry& entry = *std::ranges::find(entries_, path, &Entry::path);
    require_claim(entry);
    rename(entry);
  });
}

void PendingOutputs::discard() noexcept {
  std::error_code ignored;
  for (const Entry& entry : std::span(entries_).first(std::exchange(created_, 0))) {
    if (takes_over_ || locks_.is_lost(entry.path)) continue;
    fs::remove(mark_of(entry.path), ignored);
    fs::remove_all(partial_of(entry.path), ignored);
  }
  locks_.release();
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
