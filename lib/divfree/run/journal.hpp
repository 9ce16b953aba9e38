#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

/// What a run has put on disk for good, so that another can go on from there.
struct Checkpoint {
  /// The figures of finished frames, one after another.
  std::vector<double> rows;
  /// Names that the figures of a case refer to.
  std::map<std::size_t, std::vector<std::string>> labels;
  /// The inputs whose results are whole.
  std::set<std::size_t> closed;
  /// Whether every output is whole, so that only their names are lacking.
  bool is_finished = false;
};

/// What must not change between a run and the one that resumes it.
struct RunIdentity {
  std::string options;
  /// The path, size and time of change of each file that is read.
  std::string inputs;

  /// One word that differs between runs.
  [[nodiscard]] std::string fingerprint() const;
};
[[nodiscard]] RunIdentity identify_run(const std::string& options,
                                       const std::vector<std::filesystem::path>& inputs);

/// All the checkpoints of a journal together, up to the last that is whole. Nothing if there is
/// none.
/// @throws Error if the journal is of another run, or damaged.
[[nodiscard]] std::optional<Checkpoint> read_journal(const std::filesystem::path& path,
                                                     const RunIdentity& run);

/// Replaces the journal by one that holds only `checkpoint`.
void start_journal(const std::filesystem::path& path, const RunIdentity& run,
                   const Checkpoint& checkpoint);
void append_to_journal(const std::filesystem::path& path, const Checkpoint& checkpoint);

/// Returns once a file's contents, or those of the files in a folder, would survive a loss of
/// power.
void sync_to_disk(const std::filesystem::path& path);

}  // namespace divfree
