#pragma once

#include <span>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

/// Fetches the next batch of values from memory while the present one is being transformed.
///
/// A transform works in the cache and leaves the memory idle, and loading a whole batch at once
/// leaves the processor idle. So a loop over batches says what it will need next, and the
/// transforms ask for a little of that at each of their steps. No result depends on it, and the
/// queued values are never read.
class Lookahead {
public:
  /// The one that all work on this thread shares.
  [[nodiscard]] static Lookahead& shared() {
    thread_local Lookahead lookahead;
    return lookahead;
  }

  /// Forgets what has not been fetched yet.
  void clear() {
    pieces_.clear();
    taken_ = 0;
    next_ = end_ = nullptr;
  }
  /// Adds values to the end of the queue.
  void expect(std::span<const double> values) {
    if (!values.empty()) pieces_.push_back(values);
  }

  /// Asks for the next cache lines of the queue, and does not wait for them.
  void fetch(Index cache_lines) {
    if (next_ >= end_) {
      if (taken_ == pieces_.size()) return;
      next_ = pieces_[taken_].data();
      end_ = next_ + pieces_[taken_++].size();
    }
    for (Index k = 0; k < cache_lines; ++k) __builtin_prefetch(next_ + k * values_per_line, 0, 2);
    next_ += cache_lines * values_per_line;
  }

private:
  static constexpr Index values_per_line = 8;

  std::vector<std::span<const double>> pieces_;
  std::size_t taken_ = 0;
  /// The rest of the piece that was taken last.
  const double* next_ = nullptr;
  const double* end_ = nullptr;
};

}  // namespace divfree
