#pragma once

#include <string_view>

#include "divfree/base/index.hpp"
#include "divfree/base/stopwatch.hpp"

namespace divfree {

/// A bar on standard error, which appears only once the work has taken a while. It is redrawn in
/// place on a terminal, and gets a line now and then in a log.
class Progress {
public:
  Progress(Index frames, bool visible);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void advance(Index frames) { done_ += frames; }
  /// Draws the bar if that is due. `under_way` is the work on unfinished frames, counted in frames.
  void show(std::string_view activity, double under_way = 0);
  void clear();

private:
  Index total_;
  Index done_ = 0;
  bool visible_;
  bool on_terminal_;
  bool drawn_ = false;
  double next_draw_;  ///< In seconds since the start.
  Stopwatch clock_;
};

}  // namespace divfree
