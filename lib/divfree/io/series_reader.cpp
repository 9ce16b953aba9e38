#include "divfree/io/series_reader.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace divfree {

SeriesReader::SeriesReader(Comm comm, std::span<const StoredField> parts, Index neighbours)
    : comm_(std::move(comm)), parts_(parts), neighbours_(neighbours) {}

void SeriesReader::load(const Frames& batch) {
  const Range wanted{std::max(batch.times.begin - neighbours_, parts_[0].first.time),
                     batch.times.end + neighbours_};
  const auto start_of = [](const StoredField& part) { return part.first.time; };
  const auto first = std::prev(std::ranges::upper_bound(parts_, wanted.begin, {}, start_of));
  const Range starts{start_of(*first), wanted.end};
  std::erase_if(readers_, [&](const auto& entry) { return !starts.contains(entry.first); });
  for (auto part = first; part != parts_.end() && starts.contains(start_of(*part)); ++part) {
    // A file's field without a time axis serves all times up to those of the next file.
    const Index last = part + 1 != parts_.end() ? start_of(part[1])
                       : part->times() > 1      ? start_of(*part) + part->times()
                                                : wanted.end;
    readers_.try_emplace(start_of(*part), comm_, *part)
        .first->second.load({batch.samples, wanted.intersect({start_of(*part), last})});
  }
}

const FrameReader& SeriesReader::holder(Frame frame) const {
  return std::prev(readers_.upper_bound(frame.time))->second;
}

}  // namespace divfree
