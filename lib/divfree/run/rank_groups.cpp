#include "divfree/run/rank_groups.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <new>

#include "divfree/base/error.hpp"

namespace divfree {
namespace {

int group_count(int ranks, const std::vector<InputField>& inputs, int ranks_per_frame) {
  if (ranks_per_frame > 0) return std::max(1, ranks / ranks_per_frame);
  // With this many points, a rank needs about 0.3 GB on a plain box and 4 GB with obstacles.
  constexpr double points_per_rank = 1 << 22;
  Index frames = 1;
  double points = 1;
  for (const InputField& input : inputs) {
    frames = std::max(frames, input.selected.size());
    points = std::max(points, input.spec.field.points());
  }
  const auto affordable = static_cast<Index>(ranks / std::ceil(points / points_per_rank));
  return static_cast<int>(std::clamp<Index>(affordable, 1, frames));
}

}  // namespace

Grouping group_ranks(int ranks, const std::vector<InputField>& inputs, int ranks_per_frame) {
  const int count = group_count(ranks, inputs, ranks_per_frame);
  return {count, ranks / count};
}

RankGroups::RankGroups(const Comm& world, const std::vector<InputField>& inputs,
                       int ranks_per_frame)
    : world_(world),
      count_(group_count(world.size(), inputs, ranks_per_frame)),
      group_(world.split(index())) {}

int RankGroups::index() const { return even_owner(world_.size(), count_, world_.rank()); }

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

void abort_job(const std::exception& error) {
  const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  fmt::print(stderr, "error: {}\n", memory ? "out of memory. Run on more nodes" : error.what());
  if (Comm::world().size() > 1) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(ExitCode::failure));
  std::_Exit(static_cast<int>(ExitCode::failure));
}

}  // namespace divfree
