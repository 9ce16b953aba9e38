#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/io/input_field.hpp"

namespace divfree {

/// How some ranks are divided into groups, each of which works on one frame at a time.
struct Grouping {
  int count = 1;
  int ranks_per_frame = 1;  ///< The size of the smallest group. The others have at most one more.
};

/// If `ranks_per_frame` is 0, small frames get one rank each as long as there are enough of them.
/// Large frames are split, so that adding ranks lowers the memory that each needs.
[[nodiscard]] Grouping group_ranks(int ranks, const std::vector<InputField>& inputs,
                                   int ranks_per_frame);

/// The ranks of a run, in groups. The groups share out the frames, and the ranks of a group share
/// out the points of one frame.
class RankGroups {
public:
  /// Collective.
  RankGroups(const Comm& world, const std::vector<InputField>& inputs, int ranks_per_frame);

  [[nodiscard]] const Comm& world() const { return world_; }
  [[nodiscard]] const Comm& group() const { return group_; }
  [[nodiscard]] int count() const { return count_; }
  /// The number of this rank's group.
  [[nodiscard]] int index() const;
  [[nodiscard]] Grouping grouping() const { return {count_, world_.size() / count_}; }

  /// Runs work that is collective over each group. An Error in one group is thrown in all. Any
  /// other exception may have left ranks waiting, so it ends the job. Collective.
  void fail_together(const std::function<void()>& work) const;

  /// If it is set, it is called before the job is ended that way.
  std::function<void()> before_abort;

private:
  Comm world_;
  int count_;
  Comm group_;
};

/// Prints an exception that only this rank knows of, and stops every rank.
[[noreturn]] void abort_job(const std::exception& error);

}  // namespace divfree
