#pragma once

#include <functional>

#include "divfree/run/cases.hpp"

namespace divfree {

/// How many groups some ranks form, and the size of the smallest; the others have at most one more.
struct Grouping {
  int count = 1;
  int ranks_per_frame = 1;
};
/// With `ranks_per_frame` 0, small frames get one rank each while there are enough of them, and
/// large ones are split, so that memory follows the frame and not the ranks.
[[nodiscard]] Grouping group_ranks(int ranks, const std::vector<InputField>& cases,
                                   int ranks_per_frame);

/// The ranks in groups: groups share out the frames, and a group's ranks share one frame.
class RankGroups {
public:
  /// Collective.
  RankGroups(const Comm& world, const std::vector<InputField>& cases, int ranks_per_frame);

  [[nodiscard]] const Comm& world() const { return world_; }
  [[nodiscard]] const Comm& group() const { return group_; }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int index() const;
  [[nodiscard]] Grouping grouping() const { return {count_, world_.size() / count_}; }

  /// Runs work that is collective over each group. An Error in one group is thrown in all. Any
  /// other exception may have left ranks waiting, so it ends the job. Collective.
  void fail_together(const std::function<void()>& work) const;

  /// Is called before the job is ended that way.
  std::function<void()> clean_up;

private:
  Comm world_;
  int count_;
  Comm group_;
};

/// Prints an exception that only this rank knows of, and stops every rank.
[[noreturn]] void abort_job(const std::exception& error);

}  // namespace divfree
