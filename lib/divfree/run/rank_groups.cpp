#include "divfree/run/rank_groups.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "divfree/base/error.hpp"
#include "divfree/base/lockstep.hpp"

namespace divfree {
namespace {

/// What one input file holds of the selected frames.
struct FileLoad {
  Index frames = 0;
  double points = 0;  ///< Of all those frames.
};

std::vector<FileLoad> loads_of_files(const std::vector<InputField>& inputs) {
  std::vector<FileLoad> loads;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (k == 0 || inputs[k].file_index != inputs[k - 1].file_index) loads.emplace_back();
    const Index frames = inputs[k].selected.size();
    loads.back().frames += frames;
    loads.back().points += static_cast<double>(frames) * inputs[k].spec.field.points();
  }
  return loads;
}

/// Whether the groups finish sooner by taking whole files than by sharing each.
bool gain_by_whole_files(std::span<const FileLoad> files, Index groups) {
  // No checkpoint can be made while groups have files of their own open, so those must be brief.
  constexpr double brief_points = 1 << 24;
  constexpr Index opening = 1;  // Opening and closing a file costs about this many frames.
  Index shared = 0;
  Index whole = 0;
  for (Index first = 0; first < std::ssize(files); first += groups) {
    Index longest = 0;
    for (const FileLoad& file : files.subspan(first, std::min(groups, std::ssize(files) - first))) {
      if (file.frames >= groups && file.points > brief_points) return false;
      shared += opening + ceil_div(file.frames, groups);
      longest = std::max(longest, file.frames);
    }
    whole += opening + longest;
  }
  return whole < shared;
}

/// How many ranks should share a frame.
double ranks_wanted(const InputField& input) {
  // With this many points, a rank needs about 0.3 GB on a plain box and 4 GB with obstacles.
  // A point of a mesh takes as much memory as so many of those.
  constexpr double points_per_rank = 1 << 22;
  const double cost = !input.spec.geometry.mesh ? 1 : input.spec.geometry.dimension == 2 ? 4 : 8;
  const StoredField& field = input.spec.field;
  const StoredArray& array = field.arrays[0];
  const double for_memory = std::ceil(cost * field.points() / points_per_rank);
  // The ranks of a group decode different chunks, while different groups may decode the same.
  const Index frames_in_chunk = std::min(array.chunk_extent('n'), input.selected.samples.size()) *
                                std::min(array.chunk_extent('t'), input.selected.times.size());
  if (!array.filtered || frames_in_chunk == 1) return for_memory;
  const char axis = field.first_axis();
  const auto rows = static_cast<double>(ceil_div(array.extent(axis), array.chunk_extent(axis)));
  const double points = field.points() * static_cast<double>(frames_in_chunk);
  return std::max(for_memory, std::min(rows, std::floor(points / points_per_rank)));
}

}  // namespace

Grouping group_ranks(int ranks, const std::vector<InputField>& inputs, int ranks_per_frame) {
  double wanted = std::max(ranks_per_frame, 1);
  for (const InputField& input : inputs) {
    if (ranks_per_frame == 0) wanted = std::max(wanted, ranks_wanted(input));
  }
  Index count = std::max<Index>(static_cast<Index>(ranks / wanted), 1);
  const std::vector<FileLoad> files = loads_of_files(inputs);
  const bool takes_whole_files = gain_by_whole_files(files, count);
  if (ranks_per_frame == 0) {
    count =
        std::min(count, takes_whole_files ? std::ssize(files)
                                          : std::ranges::max(files, {}, &FileLoad::frames).frames);
  }
  return {static_cast<int>(count), static_cast<int>(ranks / count), takes_whole_files};
}

RankGroups::RankGroups(const Comm& world, const std::vector<InputField>& inputs,
                       int ranks_per_frame)
    : world_(world),
      grouping_(group_ranks(world.size(), inputs, ranks_per_frame)),
      group_(world.split(index())) {}

int RankGroups::index() const { return even_owner(world_.size(), count(), world_.rank()); }

void RankGroups::fail_together(const std::function<void()>& work) const {
  world_.fail_together([&] {
    try {
      work();
    } catch (const Error&) {
      throw;
    } catch (const std::exception& error) {
      if (group_.size() == 1) throw;
      if (before_abort) before_abort();
      abort_job(error);
    }
  });
}

}  // namespace divfree
