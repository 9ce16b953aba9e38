#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace divfree {

/// What a run has put on disk for good, so that another can go on from there.
struct Checkpoint {
  /// The rows of the finished frames, as FrameLog shares them.
  std::vector<std::uint64_t> rows;
  /// The `file_index` of each input file whose results are whole.
  std::set<std::size_t> closed;
  /// Whether every output is whole, so that only their names are lacking.
  bool is_finished = false;
};

/// What must not change between a run and the one that resumes it.
struct RunIdentity {
  std::string options;
  /// The path, size and time of change of each file that is read.
  std::string inputs;

  /// Returns a single word that differs between runs.
  [[nodiscard]] std::string fingerprint() const;
};
[[nodiscard]] RunIdentity identify_run(const std::string& options,
                                       const std::vector<std::filesystem::path>& inputs);

/// Merges the checkpoints of a journal, up to the last that is whole. Returns nothing if they
/// record no progress.
/// @throws Error if the journal is of another run, or damaged.
[[nodiscard]] std::optional<Checkpoint> read_journal(const std::filesystem::path& path,
                                                     const RunIdentity& run);

/// Replaces the journal by one that holds only `checkpoint`.
void start_journal(const std::filesystem::path& path, const RunIdentity& run,
                   const Checkpoint& checkpoint);
void append_to_journal(const std::filesystem::path& path, const Checkpoint& checkpoint);

}  // namespace divfree
