#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/io/results/output_locks.hpp"

namespace divfree {

/// The files of a run, which get their names only once all of them are whole. Until then they end
/// in ".partial", and are removed if the run fails. Functions are collective unless they say not.
///
/// The steps are: add every output, `claim`, `create`, and `commit`. No output is touched before
/// `create`.
class PendingOutputs {
public:
  /// Nothing in `inputs` may be written, under any name.
  PendingOutputs(Comm comm, const std::vector<std::filesystem::path>& inputs);
  PendingOutputs(const PendingOutputs&) = delete;
  PendingOutputs& operator=(const PendingOutputs&) = delete;
  ~PendingOutputs() {
    if (comm_.is_root()) discard();
  }

  /// Returns the name of the file that will be renamed to `path`.
  /// @throws Error if the path is an input or another output.
  std::filesystem::path add_file(const std::filesystem::path& path, bool replace);
  /// The same for a folder. Its files will join those at `path`, or replace them.
  std::filesystem::path add_folder(const std::filesystem::path& path, bool replace);
  /// Adds a working file, which never gets its name and is removed when the run ends.
  std::filesystem::path add_scratch(const std::filesystem::path& path);
  /// Has `commit` remove a file of an earlier result, unless it is an input or an output. Not
  /// collective; only rank 0's files count.
  void add_obsolete(const std::filesystem::path& path) { obsolete_.push_back(path); }
  /// Creates a folder for outputs, if it is missing.
  void make_folder(const std::filesystem::path& path);

  /// Keeps other runs away from every output.
  /// @throws Error if another run has one.
  void claim();

  /// Whether `run` made this output's partial file or folder, and it is still there. Not
  /// collective.
  [[nodiscard]] static bool is_pending_from(const std::string& run,
                                            const std::filesystem::path& path);
  /// Whether `run` made every output, whether or not that has its name yet. Not collective.
  [[nodiscard]] bool are_all_from(const std::string& run) const;
  /// While this is set, what an interrupted run left is taken over, and stays if this one fails.
  void take_over(bool keeps) { takes_over_ = keeps; }
  /// Takes over from a run that was interrupted in `commit`, so that some outputs may have their
  /// names already. Nothing is created.
  void take_over_commit() { takes_over_ = resumes_commit_ = true; }

  /// Creates the empty partial files. If `run` is not empty, they are marked as that run's, so that
  /// resuming it can tell them from those of a run in between.
  /// @throws Error if a name is taken and may not be replaced, or is unwritable.
  void create(const std::string& run);

  /// Gives everything its name.
  void commit();
  /// Gives one file its name.
  void commit(const std::filesystem::path& path);
  /// Removes what is still pending, and ends the claims. Not collective.
  void discard() noexcept;

private:
  enum class Kind { file, folder, scratch };
  struct Entry {
    std::filesystem::path path;
    Kind kind;
    bool may_replace;
  };
  std::filesystem::path add(const Entry& entry);
  void require_unused(const std::filesystem::path& path);
  void require_claim(const Entry& entry) const;
  void create(const Entry& entry, const std::string& run) const;
  void remove_obsolete() const;
  static void require_free_name(const Entry& entry);
  static void rename(const Entry& entry);

  Comm comm_;
  /// The key is the device and the inode, which all names of a file share.
  std::map<std::pair<dev_t, ino_t>, std::filesystem::path> inputs_;
  std::set<std::filesystem::path> used_names_;
  std::vector<Entry> entries_;
  /// How many of the first entries have partial files that are this run's to remove.
  std::size_t created_ = 0;
  std::vector<std::filesystem::path> new_folders_, obsolete_;
  bool takes_over_ = false;
  bool resumes_commit_ = false;
  OutputLocks locks_;
};

/// @throws Error if the text cannot be written whole.
void write_text(const std::filesystem::path& path, const std::string& text);

}  // namespace divfree
