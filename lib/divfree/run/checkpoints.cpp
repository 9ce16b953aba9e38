#include "divfree/run/checkpoints.hpp"

#include <algorithm>
#include <utility>

#include "divfree/io/results/file_copy.hpp"

namespace divfree {
namespace {

/// The work between two checkpoints takes this many times as long as a checkpoint, so that they
/// cost at most 5% of the run.
constexpr double work_per_checkpoint = 20;
/// A run that is shorter than this is not worth resuming.
constexpr double shortest_interval_seconds = 1;

}  // namespace

Checkpoints::Checkpoints(Comm world, std::filesystem::path journal, RunIdentity run,
                         Checkpoint resumed, ResultSet& results, const VtkSeries* vtk)
    : world_(std::move(world)),
      journal_(std::move(journal)),
      run_(std::move(run)),
      resumed_(std::move(resumed)),
      results_(results),
      vtk_(vtk),
      interval_seconds_(shortest_interval_seconds) {}

void Checkpoints::begin() {
  world_.on_root([&] { start_journal(journal_, run_, resumed_); });
  since_last_.lap();
}

void Checkpoints::allow_for(double file_bytes) {
  constexpr double disk_bytes_per_second = 2e9;  // A guess, until a checkpoint has been timed.
  interval_seconds_ =
      std::max(interval_seconds_, work_per_checkpoint * file_bytes / disk_bytes_per_second);
}

bool Checkpoints::is_due() const { return world_.any(since_last_.seconds() > interval_seconds_); }

void Checkpoints::save(std::vector<std::uint64_t> rows) {
  since_last_.lap();
  const Checkpoint checkpoint{.rows = std::move(rows), .closed = results_.flush()};
  if (vtk_ != nullptr) world_.fail_together([&] { sync_to_disk(vtk_->partial_folder()); });
  world_.on_root([&] {
    append_to_journal(journal_, checkpoint);
    for (const std::size_t file_index : checkpoint.closed) results_.drop_scratch(file_index);
  });
  interval_seconds_ = std::max(shortest_interval_seconds, work_per_checkpoint * since_last_.lap());
}

void Checkpoints::mark_finished() {
  world_.on_root([&] { append_to_journal(journal_, {.is_finished = true}); });
}

}  // namespace divfree
