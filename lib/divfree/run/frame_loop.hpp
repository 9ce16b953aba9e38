#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "divfree/run/checkpoints.hpp"
#include "divfree/run/frame_row.hpp"
#include "divfree/run/rank_groups.hpp"

// The frame loop deals frames out to groups of ranks, shows the progress, makes checkpoints, skips
// what an interrupted run has done, and gathers the figures. It does not know what a frame is:
// field_pass.hpp runs it over fields in space, and a frame may as well be a whole trajectory.

namespace divfree {

/// The seconds that one rank has spent on each kind of work.
struct Seconds {
  double read = 0;
  double setup = 0;
  double solve = 0;
  double check = 0;
  double write = 0;
};

/// Frames of one input that a group reads and writes together.
struct Batch {
  std::size_t input_index = 0;
  Frames frames;
};

/// What one group does with each of its batches. Every function is collective over the group, and
/// adds its own time to the Seconds.
class BatchWorker {
public:
  BatchWorker() = default;
  BatchWorker(const BatchWorker&) = delete;
  BatchWorker& operator=(const BatchWorker&) = delete;
  virtual ~BatchWorker() = default;

  virtual void load(const Batch& batch) = 0;
  /// Works on one frame of the loaded batch.
  [[nodiscard]] virtual PackedFigures process(const FrameId& id) = 0;
  /// Writes the results of the whole batch.
  virtual void write() = 0;
};

/// A part of a run during which the same files are open.
struct Segment {
  /// The indices of the inputs whose results it writes. It has all inputs of their files.
  Range inputs;
  std::vector<Batch> batches;
  /// Is called once those results are open. It must not fail or communicate.
  std::function<std::unique_ptr<BatchWorker>()> make_worker;
};

/// What the loop works with.
struct LoopSetup {
  const RankGroups& groups;
  const std::vector<InputField>& inputs;
  Seconds& seconds;
  /// Each of these is null if the loop writes no such thing.
  ResultSet* results = nullptr;
  const VtkSeries* vtk = nullptr;
  Checkpoints* checkpoints = nullptr;
};

struct LoopOutcome {
  /// Every rank has all rows, in the order of the input.
  std::vector<PackedRow> rows;
  /// How many of them come from an interrupted run.
  Index resumed = 0;
};

/// Gives each batch to one group, or each segment if the groups take whole files and there are
/// several. An Error in any group stops all of them, and the earliest is thrown on every rank.
/// Collective.
[[nodiscard]] LoopOutcome run_frame_loop(const LoopSetup& setup,
                                         const std::vector<Segment>& segments);

}  // namespace divfree
