#include "divfree/run/progress.hpp"

#include <algorithm>
#include <cstdio>
#include <string>

#include <fmt/format.h>
#include <unistd.h>

namespace divfree {

Progress::Progress(Index frames, bool visible)
    : total_(frames),
      visible_(visible),
      on_terminal_(isatty(STDERR_FILENO) == 1),
      next_draw_(on_terminal_ ? 0.5 : 2) {}

void Progress::show(std::string_view activity, double under_way) {
  if (!visible_) return;
  const double seconds = clock_.seconds();
  if (seconds < next_draw_) return;
  // A log gets ever fewer lines, down to one a minute.
  next_draw_ = seconds + (on_terminal_ ? 0.1 : std::clamp(seconds / 2, 2.0, 60.0));
  constexpr int width = 30;
  const double share =
      std::min(1.0, (static_cast<double>(done_) + under_way) / static_cast<double>(total_));
  const std::string line = fmt::format("[{:<{}}] {:3.0f}%  {}/{} frames, {:.0f} s, {}",
                                       std::string(static_cast<int>(share * width), '#'), width,
                                       100 * share, done_, total_, seconds, activity);
  std::fputs((on_terminal_ ? "\r" + line + "\033[K" : line + "\n").c_str(), stderr);
  drawn_ = on_terminal_;
}

void Progress::clear() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

}  // namespace divfree
