#include "divfree/run/frame_log.hpp"

#include <utility>

namespace divfree {

FrameLog::FrameLog(Comm world, const std::vector<double>& resumed) : world_(std::move(world)) {
  take(resumed);
}

void FrameLog::take(const std::vector<double>& flat) {
  for (auto at = flat.begin(); at != flat.end();) {
    const auto end = at + 4 + static_cast<Index>(at[3]);
    rows_[{static_cast<std::size_t>(at[0]), static_cast<Index>(at[1]), static_cast<Index>(at[2])}]
        .assign(at + 4, end);
    at = end;
  }
}

Index FrameLog::count(std::size_t index) const {
  return std::distance(rows_.lower_bound({index, 0, 0}), rows_.lower_bound({index + 1, 0, 0}));
}

void FrameLog::add(std::size_t index, Frame frame, const std::vector<double>& figures) {
  for (const Index number :
       {static_cast<Index>(index), frame.sample, frame.time, std::ssize(figures)})
    unshared_.push_back(static_cast<double>(number));
  unshared_.insert(unshared_.end(), figures.begin(), figures.end());
}

std::vector<double> FrameLog::share_new() {
  std::vector<double> all = world_.concatenate(std::exchange(unshared_, {}));
  take(all);
  return all;
}

std::vector<FrameRow> FrameLog::finish() {
  share_new();
  std::vector<FrameRow> rows;
  for (auto& [key, figures] : rows_)
    rows.push_back({std::get<0>(key), {std::get<1>(key), std::get<2>(key)}, std::move(figures)});
  return rows;
}

}  // namespace divfree
