#include "divfree/run/frame_log.hpp"

#include <utility>

#include "divfree/base/exchange.hpp"

namespace divfree {

FrameLog::FrameLog(Comm world, std::span<const std::uint64_t> resumed) : world_(std::move(world)) {
  take(resumed);
}

void FrameLog::add(PackedRow row) {
  packing::transfer<packing::Writer, FrameId>(unshared_, row);
  packing::transfer(unshared_, row.figures);
}

void FrameLog::take(std::span<const std::uint64_t> words) {
  for (packing::Reader reader{words}; !reader.words.empty();) {
    FrameId id;
    packing::transfer(reader, id);
    packing::transfer(reader, rows_[key_of(id)]);
  }
}

std::vector<std::uint64_t> FrameLog::share_new() {
  std::vector<std::uint64_t> all = concatenate(world_, std::exchange(unshared_.words, {}));
  take(all);
  return all;
}

std::vector<PackedRow> FrameLog::finish() {
  share_new();
  std::vector<PackedRow> rows;
  for (auto& [key, figures] : std::exchange(rows_, {})) {
    const auto [input_index, sample, time] = key;
    rows.push_back({{input_index, {sample, time}}, std::move(figures)});
  }
  return rows;
}

}  // namespace divfree
