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
  /// Whether each group takes whole files of a series. Otherwise all groups share each file.
  bool takes_whole_files = false;

  /// The number of groups that share the frames of a file.
  [[nodiscard]] int per_file() const { return takes_whole_files ? 1 : count; }
};

/// If `ranks_per_frame` is 0, small frames get one rank each as long as there are enough of them.
/// Large frames are split, so that adding ranks lowers the memory that each needs. So are frames
/// whose compressed chunks run along time, since every group has to decode all of those.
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
  [[nodiscard]] int count() const { return grouping_.count; }
  /// The number of this rank's group.
  [[nodiscard]] int index() const;
  [[nodiscard]] const Grouping& grouping() const { return grouping_; }

  /// Runs work that is collective over each group. An Error in one group is thrown in all. Any
  /// other exception may have left ranks waiting, so it ends the job. Collective.
  void fail_together(const std::function<void()>& work) const;

  /// If it is set, it is called before the job is ended that way.
  std::function<void()> before_abort;

private:
  Comm world_;
  Grouping grouping_;
  Comm group_;
};

}  // namespace divfree
