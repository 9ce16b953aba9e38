#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/base/stopwatch.hpp"
#include "divfree/io/results/result_set.hpp"
#include "divfree/io/results/vtk_series.hpp"
#include "divfree/run/journal.hpp"

namespace divfree {

/// Puts a run's results on disk from time to time, and notes in the journal which frames they hold,
/// so that a run that is killed can be resumed. Functions that are not accessors are collective.
class Checkpoints {
public:
  /// `resumed` is what an interrupted run finished, and `vtk` is null if nothing is exported.
  Checkpoints(Comm world, std::filesystem::path journal, RunIdentity run, Checkpoint resumed,
              ResultSet& results, const VtkSeries* vtk);

  [[nodiscard]] const Checkpoint& resumed() const { return resumed_; }

  /// Starts the journal with what was resumed.
  void begin();
  /// Puts off the next checkpoint, which will have to write a new file of this size to disk.
  void allow_for(double file_bytes);
  /// Whether so much time has passed that a checkpoint would cost a small part of it.
  [[nodiscard]] bool is_due() const;
  /// `rows` are those of the frames that have been written since the last checkpoint.
  void save(std::vector<std::uint64_t> rows);
  /// Notes that every output is whole, and lacks only its name.
  void mark_finished();

private:
  Comm world_;
  std::filesystem::path journal_;
  RunIdentity run_;
  Checkpoint resumed_;
  ResultSet& results_;
  const VtkSeries* vtk_;
  Stopwatch since_last_;
  double interval_seconds_;
};

}  // namespace divfree
