#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include <unistd.h>

#include "divfree/base/comm.hpp"
#include "divfree/base/handle.hpp"

namespace divfree {

/// The files of a run, which get their names only once all of them are whole. Until then they end
/// in ".partial", and are removed if the run fails. Functions are collective unless they say not.
class PendingOutputs {
public:
  /// Nothing in `inputs` may be written, under any name.
  PendingOutputs(Comm comm, std::vector<std::filesystem::path> inputs);
  PendingOutputs(const PendingOutputs&) = delete;
  PendingOutputs& operator=(const PendingOutputs&) = delete;
  ~PendingOutputs() {
    if (comm_.is_root()) discard();
  }

  /// Keeps other runs away from an output, unless one is locked already.
  void reserve(const std::filesystem::path& path) {
    comm_.on_root([&] { lock(path); });
  }
  /// While this is set, what an interrupted run left is taken over, and stays if this one fails.
  void take_over(bool keeps) { takes_over_ = keeps; }
  /// Takes over from a run that was interrupted in `commit`, so that some outputs may have their
  /// names already. Nothing is created from here on.
  void take_over_commit() { takes_over_ = resumes_commit_ = true; }

  /// Creates an empty file to be renamed to `path`, and returns its name.
  /// @throws Error if the path is an input, is taken and may not be replaced, or is unwritable.
  std::filesystem::path add_file(const std::filesystem::path& path, bool replace);
  /// The same for a folder, whose files join or replace those at `path`.
  std::filesystem::path add_folder(const std::filesystem::path& path, bool replace);
  /// A file that is removed in any case.
  std::filesystem::path add_scratch(const std::filesystem::path& path);
  /// Creates a folder for outputs, if it is missing.
  void make_folder(const std::filesystem::path& path);

  /// Gives everything its name.
  void commit();
  /// Gives one file its name.
  void commit(const std::filesystem::path& path);
  /// Removes what is still pending. Not collective.
  void discard() noexcept;

private:
  struct Entry {
    std::filesystem::path partial;
    std::filesystem::path final;  ///< Empty for scratch.
  };
  void lock(const std::filesystem::path& path);
  void claim(const std::filesystem::path& path);
  std::filesystem::path add(const std::filesystem::path& path, bool replace, bool folder);
  static void rename(const Entry& entry);

  Comm comm_;
  std::vector<std::filesystem::path> inputs_;
  std::set<std::filesystem::path> claimed_;
  std::vector<Entry> entries_;
  std::vector<std::filesystem::path> new_folders_;
  bool takes_over_ = false;
  bool resumes_commit_ = false;
  std::filesystem::path lock_path_;
  Handle<int, ::close, -1> lock_;
};

/// @throws Error if the text cannot be written whole.
void write_text(const std::filesystem::path& path, const std::string& text);

}  // namespace divfree
