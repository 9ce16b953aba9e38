#include "divfree/run/frame_loop.hpp"

namespace divfree {
namespace {

/// Cuts a range at the multiples of `size` that follow `origin`.
std::vector<Range> tiles(Range range, Index size, Index origin) {
  std::vector<Range> result;
  for (Index first = range.begin - (range.begin - origin) % size; first < range.end;
       first += size) {
    result.push_back(range.intersect({first, first + size}));
  }
  return result;
}

double frame_bytes(const InputField& input, const Grouping& groups) {
  const StoredField& field = input.spec.field;
  return field.points() * static_cast<double>(field.components.size()) * sizeof(double) /
             groups.ranks_per_frame +
         1024;
}

void work_on(const Frames& batch, const FrameWork& work,
             const std::function<void(std::string_view activity, double share)>& show,
             Seconds& seconds) {
  if (batch.size() == 0) return;
  show("reading", 0);
  Stopwatch clock;
  work.load(batch);
  seconds.read += clock.lap();
  for (FrameWriter& writer : work.writers) writer.begin(batch);
  seconds.setup += clock.lap();
  for (Index k = 0; k < batch.size(); ++k) {
    show("computing", 0.2 + 0.6 * static_cast<double>(k) / static_cast<double>(batch.size()));
    work.process(batch[k]);
  }
  show("writing", 0.8);
  clock.lap();
  for (FrameWriter& writer : work.writers) writer.flush();
  seconds.write += clock.lap();
}

}  // namespace

Frame batch_shape(const InputField& input, const Frames& frames, const Grouping& groups) {
  const StoredField& field = input.spec.field;
  const StoredArray& array = field.arrays[0];
  const auto frames_in = [&](double bytes) {
    return std::clamp<Index>(static_cast<Index>(bytes / frame_bytes(input, groups)), 1,
                             ceil_div(frames.size(), groups.count));
  };
  const Index in_cache = frames_in(2e6);
  const Index in_memory = frames_in(64e6);

  // A chunk that is cut is decompressed once for each part, and an axis that runs faster than
  // space is read in runs as long as the batch.
  Frame shape{1, 1};
  std::array<char, 2> order{'n', 't'};
  std::ranges::sort(order, std::greater(), [&](char axis) { return array.axes.find(axis) + 1; });
  const auto grow = [&](char axis, Index wanted, Index room) {
    Index& own = axis == 'n' ? shape.sample : shape.time;
    const Index other = axis == 'n' ? shape.time : shape.sample;
    const Range selected = axis == 'n' ? frames.samples : frames.times;
    own = std::max(own, std::min({wanted, room / other, selected.size()}) / own * own);
  };
  for (const char axis : order) grow(axis, array.chunk_extent(axis), in_memory);
  for (const char axis : order) {
    const bool interleaved = array.chunk.empty() && array.extent(axis) > 1 &&
                             array.axes.find(axis) > array.axes.find(field.first_axis());
    grow(axis, in_memory, interleaved ? in_memory : in_cache);
  }
  return shape;
}

void for_each_frame(const InputField& input, const Frames& frames, const RankGroups& groups,
                    const FrameWork& work, Progress& progress, Seconds& seconds) {
  const Frame shape = batch_shape(input, frames, groups.grouping());
  std::vector<Frames> batches;
  for (const Range samples : tiles(frames.samples, shape.sample, 0)) {
    for (const Range times : tiles(frames.times, shape.time, input.spec.field.first.time)) {
      const Frames batch{samples, times};
      Index done = 0;
      while (done < batch.size() && work.is_done(batch[done])) ++done;
      if (done < batch.size())
        batches.push_back(batch);
      else
        progress.advance(done);
    }
  }
  const auto batch_at = [&](Index k) { return k < std::ssize(batches) ? batches[k] : Frames{}; };

  // A group takes neighbouring batches in one round, since the disk reads ahead only then. Rounds
  // stay short, since faults are noticed and checkpoints made between them.
  constexpr double long_enough = 0.05;
  Index wanted = 1;
  for (Index first = 0, run = 0; first < std::ssize(batches); first += run * groups.count()) {
    if (first > 0) work.pause();
    const Stopwatch clock;
    run = std::min(wanted, ceil_div(std::ssize(batches) - first, groups.count()));
    Index round = 0;
    for (Index k = 0; k < run * groups.count(); ++k) round += batch_at(first + k).size();
    groups.fail_together([&] {
      for (Index step = 0; step < run; ++step) {
        const auto show = [&](std::string_view activity, double share) {
          progress.show(activity, (static_cast<double>(step) + share) * static_cast<double>(round) /
                                      static_cast<double>(run));
        };
        work_on(batch_at(first + groups.index() * run + step), work, show, seconds);
      }
    });
    progress.advance(round);
    wanted = groups.world().max(clock.seconds()) < long_enough ? 2 * run : run;
  }
}

}  // namespace divfree
