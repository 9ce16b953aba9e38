#pragma once

#include <map>
#include <tuple>

#include "divfree/io/stored_field.hpp"

namespace divfree {

struct FrameRow {
  std::size_t index;  ///< Of the case.
  Frame frame;
  std::vector<double> figures;
};

/// The figures of the frames that a pass has done, or that an interrupted run did.
class FrameLog {
public:
  /// `resumed` is what `share_new` gave in that run.
  FrameLog(Comm world, const std::vector<double>& resumed);

  [[nodiscard]] bool has(std::size_t index, Frame frame) const {
    return rows_.contains({index, frame.sample, frame.time});
  }
  [[nodiscard]] Index count(std::size_t index) const;

  /// For one rank of each group.
  void add(std::size_t index, Frame frame, const std::vector<double>& figures);
  /// Gives every rank what has been added anywhere since the last call, and returns that.
  /// Collective.
  std::vector<double> share_new();
  /// All of them, in the order of the input. Collective.
  [[nodiscard]] std::vector<FrameRow> finish();

private:
  void take(const std::vector<double>& flat);

  Comm world_;
  /// Each row travels as: case, sample, time, number of figures, figures.
  std::vector<double> unshared_;
  std::map<std::tuple<std::size_t, Index, Index>, std::vector<double>> rows_;
};

}  // namespace divfree
