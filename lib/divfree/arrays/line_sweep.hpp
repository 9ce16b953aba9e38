#pragma once

#include <functional>
#include <vector>

#include "divfree/arrays/field.hpp"

namespace divfree {

/// Whole lines of an array along one axis. One of the two strides is 1.
template <class Value>
struct LinesOf {
  Value* data;
  Index length;
  Index count;
  Index point_stride;
  Index line_stride;
  /// The number of the first line. Lines are numbered row-major over the other two axes.
  Index first;

  Value& operator()(Index line, Index point) const {
    return data[line * line_stride + point * point_stride];
  }
  operator LinesOf<const Value>() const {
    return {data, length, count, point_stride, line_stride, first};
  }
};
using Lines = LinesOf<double>;
using ConstLines = LinesOf<const double>;

/// Cuts the first axis into blocks of planes, and calls `work` on each. This rank's part of a block
/// of the first slab stays in the cache while several steps work on it, and any transforms among
/// them fetch the next block of all the slabs. The first and last blocks extend to cover all other
/// planes.
void for_each_cached_block(const std::vector<const Slab*>& slabs,
                           const std::function<void(Range planes)>& work);

/// Hands out every line of a distributed array along an axis, in batches that fit the cache.
///
/// Lines along the first axis cross the ranks. They are transposed one batch at a time, so that
/// no second copy of the array exists and a batch is still in cache when it is sent back.
class LineSweep {
public:
  /// Computes new lines from `from`, and stores them in `to`, or adds them to it if `add` is true.
  /// `from` and `to` may be the same memory.
  using Work = std::function<void(const ConstLines& from, const Lines& to, bool add)>;

  /// Applies `work` to every line along `axis`. The two slabs have the same shape, and may be the
  /// same object. Collective.
  void run(int axis, const Slab& input, Slab& output, bool add, const Work& work);
  /// Sets `output` to `start` plus the result of `work` on every line along the first axis.
  /// Collective.
  void run_onto(const Slab& start, const Slab& input, Slab& output, const Work& work);
  /// Applies `work` only to the lines within `planes`. The axis must not be the first.
  static void run(Range planes, int axis, const Slab& input, Slab& output, bool add,
                  const Work& work);

private:
  /// If `start` is null, the results are added to nothing.
  void run_across_ranks(const Slab* start, const Slab& input, Slab& output, const Work& work);

  std::vector<double> lines_;
  std::vector<double> packed_;
};

}  // namespace divfree
