#include "divfree/run/batches.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace divfree {
namespace {

/// A batch of this size is still in the cache when its frames are worked on.
constexpr double cached_bytes = 2e6;
/// A batch may grow to this size if the layout of the file calls for it.
constexpr double most_bytes = 64e6;

/// Cuts a range at `origin` and at every multiple of `size` after it.
std::vector<Range> tiles(Range range, Index size, Index origin) {
  std::vector<Range> result;
  for (Index first = range.begin - (range.begin - origin) % size; first < range.end;
       first += size) {
    result.push_back(range.intersect({first, first + size}));
  }
  return result;
}

/// The memory that one frame of a batch takes on each rank.
double frame_bytes(const InputField& input, const Grouping& groups) {
  const StoredField& field = input.spec.field;
  constexpr double bookkeeping = 1024;  // This bounds the batches of tiny frames.
  const double values =
      field.points() * (static_cast<double>(field.components.size()) + input.values_beside);
  return values * sizeof(double) / groups.ranks_per_frame + bookkeeping;
}

}  // namespace

BatchShape batch_shape(const InputField& input, const Frames& frames, const Grouping& groups) {
  const StoredField& field = input.spec.field;
  const StoredArray& array = field.arrays[0];
  const auto frames_in = [&](double bytes) {
    return std::clamp<Index>(static_cast<Index>(bytes / frame_bytes(input, groups)), 1,
                             ceil_div(frames.size(), groups.per_file()));
  };
  const Index in_cache = frames_in(cached_bytes);
  const Index in_memory = frames_in(most_bytes);

  BatchShape shape;
  // Makes the batch a whole number of times longer along an axis, within a limit on its frames.
  const auto grow = [&](char axis, Index wanted, Index most_frames) {
    Index& own = axis == 'n' ? shape.samples : shape.times;
    const Index other = axis == 'n' ? shape.times : shape.samples;
    const Range selected = axis == 'n' ? frames.samples : frames.times;
    own = std::max(own, std::min({wanted, most_frames / other, selected.size()}) / own * own);
  };
  // The axis that runs faster in the file grows first, and one that is missing grows last.
  std::array<char, 2> order{'n', 't'};
  std::ranges::sort(order, std::greater(), [&](char axis) { return array.axes.find(axis) + 1; });
  // A chunk that is cut is decompressed once for each part.
  for (const char axis : order) grow(axis, array.chunk_extent(axis), in_memory);
  // An axis that runs faster than space is read in pieces that are only as long as the batch.
  for (const char axis : order) {
    const bool is_interleaved = array.chunk.empty() && array.extent(axis) > 1 &&
                                array.axes.find(axis) > array.axes.find(field.first_axis());
    grow(axis, in_memory, is_interleaved ? in_memory : in_cache);
  }
  return shape;
}

std::vector<Frames> cut_into_batches(const InputField& input, const Frames& frames,
                                     const Grouping& groups) {
  std::vector<Frames> batches;
  if (frames.size() == 0) return batches;
  const BatchShape shape = batch_shape(input, frames, groups);
  for (const Range samples : tiles(frames.samples, shape.samples, 0)) {
    for (const Range times : tiles(frames.times, shape.times, input.spec.field.first.time))
      batches.push_back({samples, times});
  }
  return batches;
}

}  // namespace divfree
