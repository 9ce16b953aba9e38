#include "divfree/run/frame_log.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace divfree {
namespace {

/// Returns every rank's words in rank order. MPI copies doubles bit for bit, so they can carry any.
std::vector<std::uint64_t> concatenate(const Comm& comm, std::span<const std::uint64_t> own) {
  std::vector<double> carriers(own.size());
  std::ranges::transform(own, carriers.begin(),
                         [](std::uint64_t word) { return std::bit_cast<double>(word); });
  carriers = comm.concatenate(carriers);
  std::vector<std::uint64_t> all(carriers.size());
  std::ranges::transform(carriers, all.begin(),
                         [](double carrier) { return std::bit_cast<std::uint64_t>(carrier); });
  return all;
}

}  // namespace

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
