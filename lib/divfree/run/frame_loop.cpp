#include "divfree/run/frame_loop.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "divfree/run/frame_log.hpp"
#include "divfree/run/progress.hpp"

namespace divfree {
namespace {

Index count_frames(std::span<const Batch> batches) {
  Index frames = 0;
  for (const Batch& batch : batches) frames += batch.frames.size();
  return frames;
}

Index count_frames(const std::vector<Segment>& segments) {
  Index frames = 0;
  for (const Segment& segment : segments) frames += count_frames(segment.batches);
  return frames;
}

class FrameLoop {
public:
  FrameLoop(const LoopSetup& setup, Index frames)
      : setup_(setup),
        groups_(setup.groups),
        progress_(frames, groups_.world().is_root()),
        log_(groups_.world(), setup.checkpoints != nullptr ? setup.checkpoints->resumed().rows
                                                           : std::span<const std::uint64_t>()) {}

  LoopOutcome run(const std::vector<Segment>& segments) {
    const Index resumed = log_.size();
    if (setup_.checkpoints != nullptr) setup_.checkpoints->begin();
    if (resumed > 0 && setup_.vtk != nullptr)
      setup_.vtk->keep_only([&](const FrameId& id) { return log_.has(id); });
    for (const Segment& segment : segments) {
      if (segment.batches.empty() || was_closed(segment)) {
        progress_.advance(count_frames(segment.batches));
        continue;
      }
      if (&segment != segments.data()) checkpoint_if_due();
      run_segment(segment);
    }
    return {log_.finish(), resumed};
  }

private:
  /// Whether an interrupted run left the segment's results whole.
  [[nodiscard]] bool was_closed(const Segment& segment) const {
    const std::size_t last_file = setup_.inputs[segment.inputs.end - 1].file_index;
    return setup_.checkpoints != nullptr &&
           setup_.checkpoints->resumed().closed.contains(last_file);
  }

  [[nodiscard]] Index count_done(const Batch& batch) const {
    Index done = 0;
    for (Index k = 0; k < batch.frames.size(); ++k)
      done += log_.has({batch.input_index, batch.frames[k]}) ? 1 : 0;
    return done;
  }

  void run_segment(const Segment& segment) {
    // A run on other ranks has other batches, so one that is partly done is done again.
    std::vector<Batch> to_do;
    bool was_begun = false;
    for (const Batch& batch : segment.batches) {
      const Index done = count_done(batch);
      was_begun = was_begun || done > 0;
      if (done < batch.frames.size()) {
        to_do.push_back(batch);
      } else {
        progress_.advance(done);
      }
    }
    progress_.show("setting up");
    for_each_result(segment, [&](std::size_t input_index) {
      const double copied_bytes = setup_.results->begin_input(input_index, was_begun);
      if (setup_.checkpoints != nullptr) setup_.checkpoints->allow_for(copied_bytes);
    });
    deal_out(to_do, *segment.make_worker());
    progress_.show("closing the result");
    for_each_result(segment,
                    [&](std::size_t input_index) { setup_.results->end_input(input_index); });
  }

  void for_each_result(const Segment& segment, const std::function<void(std::size_t)>& work) {
    if (setup_.results == nullptr) return;
    const Stopwatch clock;
    for (Index k = segment.inputs.begin; k < segment.inputs.end; ++k) work(k);
    setup_.seconds.write += clock.seconds();
  }

  /// The groups work in rounds, between which they learn of each other's faults and make
  /// checkpoints. In a round, each takes neighbouring batches, since only then does the disk read
  /// ahead. Their number doubles until a round is so long that meeting after it costs little.
  void deal_out(std::span<const Batch> batches, BatchWorker& worker) {
    constexpr double long_enough_seconds = 0.05;
    Index per_group = 1;
    while (!batches.empty()) {
      const Stopwatch clock;
      per_group = std::min(per_group, ceil_div(std::ssize(batches), groups_.count()));
      const auto round = batches.first(std::min(per_group * groups_.count(), std::ssize(batches)));
      const Range own =
          Range{groups_.index() * per_group, (groups_.index() + 1) * per_group}.intersect(
              {0, std::ssize(round)});
      const Index frames = count_frames(round);
      groups_.fail_together([&] {
        for (Index k = own.begin; k < own.end; ++k) {
          // The bar takes the other groups to be as far as this one.
          work_on(round[k], worker, [&](std::string_view activity, double share) {
            const double batches_done = static_cast<double>(k - own.begin) + share;
            progress_.show(activity, batches_done / static_cast<double>(per_group) *
                                         static_cast<double>(frames));
          });
        }
      });
      progress_.advance(frames);
      if (groups_.world().max(clock.seconds()) < long_enough_seconds) per_group *= 2;
      batches = batches.subspan(round.size());
      if (!batches.empty()) checkpoint_if_due();
    }
  }

  void work_on(const Batch& batch, BatchWorker& worker,
               const std::function<void(std::string_view activity, double share)>& show) {
    constexpr double io_share =
        0.2;  // The bar gives reading this much of a batch, and writing too.
    show("reading", 0);
    worker.load(batch);
    const Index frames = batch.frames.size();
    for (Index k = 0; k < frames; ++k) {
      show("computing",
           io_share + (1 - 2 * io_share) * static_cast<double>(k) / static_cast<double>(frames));
      const FrameId id{batch.input_index, batch.frames[k]};
      PackedFigures figures = worker.process(id);
      if (groups_.group().is_root()) log_.add({id, std::move(figures)});
    }
    show("writing", 1 - io_share);
    worker.write();
  }

  void checkpoint_if_due() {
    if (setup_.checkpoints == nullptr || !setup_.checkpoints->is_due()) return;
    const Stopwatch clock;
    setup_.checkpoints->save(log_.share_new());
    setup_.seconds.write += clock.seconds();
  }

  const LoopSetup& setup_;
  const RankGroups& groups_;
  Progress progress_;
  FrameLog log_;
};

}  // namespace

LoopOutcome run_frame_loop(const LoopSetup& setup, const std::vector<Segment>& segments) {
  return FrameLoop(setup, count_frames(segments)).run(segments);
}

}  // namespace divfree
