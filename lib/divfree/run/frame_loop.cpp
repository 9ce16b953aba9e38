#include "divfree/run/frame_loop.hpp"

#include <algorithm>
#include <cstdint>
#include <set>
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

/// What is left to do of a segment.
struct Task {
  const Segment* segment = nullptr;
  std::vector<Batch> batches;
  bool was_begun = false;  ///< Whether an interrupted run has written to its results.
};

/// The parts are segments or tasks.
template <class Part>
Index count_frames(std::span<const Part> parts) {
  Index frames = 0;
  for (const Part& part : parts) frames += count_frames(part.batches);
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
    std::vector<Task> tasks;
    for (const Segment& segment : segments) {
      if (segment.batches.empty() || was_closed(segment)) {
        progress_.advance(count_frames(segment.batches));
      } else {
        tasks.push_back(what_is_left(segment));
      }
    }
    if (groups_.grouping().takes_whole_files && segments.size() > 1) {
      deal_out<Task>(tasks, [&](const Task& task, const Show& show) { do_alone(task, show); });
    } else {
      for (const Task& task : tasks) {
        if (&task != tasks.data()) checkpoint_if_due();
        do_together(task);
      }
    }
    return {log_.finish(), resumed};
  }

private:
  /// Shows an activity, and the share of some work that is done.
  using Show = std::function<void(std::string_view activity, double share)>;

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

  [[nodiscard]] Task what_is_left(const Segment& segment) {
    // A run on other ranks has other batches, so one that is partly done is done again.
    Task task{.segment = &segment};
    for (const Batch& batch : segment.batches) {
      const Index done = count_done(batch);
      task.was_begun = task.was_begun || done > 0;
      if (done < batch.frames.size()) {
        task.batches.push_back(batch);
      } else {
        progress_.advance(done);
      }
    }
    return task;
  }

  /// All groups share the batches.
  void do_together(const Task& task) {
    progress_.show("setting up");
    with_results(groups_.world(), task, [&](BatchWorker& worker) {
      deal_out<Batch>(task.batches,
                      [&](const Batch& batch, const Show& show) { work_on(batch, worker, show); });
      progress_.show("closing the result");
    });
  }

  /// This rank's group takes all batches.
  void do_alone(const Task& task, const Show& show) {
    with_results(groups_.group(), task, [&](BatchWorker& worker) {
      const auto batches = static_cast<double>(task.batches.size());
      for (std::size_t k = 0; k < task.batches.size(); ++k) {
        work_on(task.batches[k], worker, [&](std::string_view activity, double share) {
          show(activity, (static_cast<double>(k) + share) / batches);
        });
      }
    });
  }

  /// Has the task's results open on some ranks while they work.
  void with_results(const Comm& comm, const Task& task,
                    const std::function<void(BatchWorker&)>& work) {
    const Segment& segment = *task.segment;
    std::set<std::size_t> files;
    for (Index k = segment.inputs.begin; k < segment.inputs.end && setup_.results != nullptr; ++k)
      files.insert(setup_.inputs[k].file_index);
    Stopwatch clock;
    for (const std::size_t file : files) {
      const double copied_bytes = setup_.results->open(comm, file, task.was_begun);
      if (setup_.checkpoints != nullptr) setup_.checkpoints->allow_for(copied_bytes);
    }
    setup_.seconds.write += clock.seconds();
    work(*segment.make_worker());
    clock.lap();
    for (const std::size_t file : files) setup_.results->close(file);
    setup_.seconds.write += clock.seconds();
  }

  /// The groups work in rounds, between which they learn of each other's faults and make
  /// checkpoints. In a round, each takes neighbouring items, since only then does the disk read
  /// ahead. Their number doubles until a round is so long that meeting after it costs little.
  template <class Item>
  void deal_out(std::span<const Item> items,
                const std::function<void(const Item&, const Show&)>& work) {
    constexpr double long_enough_seconds = 0.05;
    Index per_group = 1;
    while (!items.empty()) {
      const Stopwatch clock;
      per_group = std::min(per_group, ceil_div(std::ssize(items), groups_.count()));
      const auto round = items.first(std::min(per_group * groups_.count(), std::ssize(items)));
      const Range own =
          Range{groups_.index() * per_group, (groups_.index() + 1) * per_group}.intersect(
              {0, std::ssize(round)});
      const Index frames = count_frames(round);
      groups_.fail_together([&] {
        for (Index k = own.begin; k < own.end; ++k) {
          // The bar takes the other groups to be as far as this one.
          work(round[k], [&](std::string_view activity, double share) {
            const double items_done = static_cast<double>(k - own.begin) + share;
            progress_.show(activity, items_done / static_cast<double>(per_group) *
                                         static_cast<double>(frames));
          });
        }
      });
      progress_.advance(frames);
      if (groups_.world().max(clock.seconds()) < long_enough_seconds) per_group *= 2;
      items = items.subspan(round.size());
      if (!items.empty()) checkpoint_if_due();
    }
  }

  void work_on(const Batch& batch, BatchWorker& worker, const Show& show) {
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
  return FrameLoop(setup, count_frames<Segment>(segments)).run(segments);
}

}  // namespace divfree
