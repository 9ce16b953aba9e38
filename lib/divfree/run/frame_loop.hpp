#pragma once

#include "divfree/io/results/frame_writer.hpp"
#include "divfree/run/progress.hpp"
#include "divfree/run/rank_groups.hpp"

namespace divfree {

/// Where one rank's time went.
struct Seconds {
  double read = 0;
  double setup = 0;
  double solve = 0;
  double check = 0;
  double write = 0;
};

/// How many samples and times are read at once. Batches follow the chunks and the fastest axis of
/// the file, are bounded in memory, and leave some for every group.
[[nodiscard]] Frame batch_shape(const InputField& input, const Frames& frames,
                                const Grouping& groups);

/// What a program does with its frames. Each part is collective over a group.
struct FrameWork {
  std::function<void(const Frames& batch)> load;
  std::function<void(Frame frame)> process;
  std::span<FrameWriter> writers;
  /// Whether an earlier run has done a frame.
  std::function<bool(Frame frame)> is_done;
  /// Is called between rounds, when every frame so far has been written. Collective over all ranks.
  std::function<void()> pause;
};

/// Gives each of these frames of a case to one group, with its batch loaded and the writers ready.
/// An Error in any group stops all of them, and is thrown on every rank. Collective.
void for_each_frame(const InputField& input, const Frames& frames, const RankGroups& groups,
                    const FrameWork& work, Progress& progress, Seconds& seconds);

}  // namespace divfree
