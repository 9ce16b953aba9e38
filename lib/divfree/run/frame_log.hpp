#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/run/frame_row.hpp"

namespace divfree {

/// The figures of the frames that are done, by this run or by the interrupted run that it resumes.
class FrameLog {
public:
  /// `resumed` is all that `share_new` returned in the interrupted run.
  FrameLog(Comm world, std::span<const std::uint64_t> resumed);

  /// These two know of a frame only once it has been shared.
  [[nodiscard]] bool has(const FrameId& id) const { return rows_.contains(key_of(id)); }
  [[nodiscard]] Index size() const { return std::ssize(rows_); }

  /// Only one rank of the group that did a frame may add it.
  void add(PackedRow row);
  /// Gives every rank the rows that any rank has added since the last call, and returns them as one
  /// list of words. Collective.
  std::vector<std::uint64_t> share_new();
  /// Returns all rows in the order of the input, and leaves the log empty. Collective.
  [[nodiscard]] std::vector<PackedRow> finish();

private:
  using Key = std::tuple<std::size_t, Index, Index>;
  [[nodiscard]] static Key key_of(const FrameId& id) {
    return {id.input_index, id.frame.sample, id.frame.time};
  }
  void take(std::span<const std::uint64_t> words);

  Comm world_;
  packing::Writer unshared_;
  std::map<Key, PackedFigures> rows_;
};

}  // namespace divfree
