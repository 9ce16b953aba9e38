#include "divfree/io/series_reader.hpp"

namespace divfree {

SeriesReader::SeriesReader(Comm comm, std::vector<StoredField> parts, Index neighbours)
    : comm_(std::move(comm)), parts_(std::move(parts)), neighbours_(neighbours) {}

void SeriesReader::load(const Frames& batch) {
  const Range wanted{batch.times.begin - neighbours_, batch.times.end + neighbours_};
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    // A file's field without a time axis serves all times up to those of the next file.
    const StoredField& part = parts_[k];
    const Index last = k + 1 < parts_.size() ? parts_[k + 1].first.time
                       : part.times() > 1    ? part.first.time + part.times()
                                             : wanted.end;
    const Range times = wanted.intersect({part.first.time, last});
    if (times.empty()) {
      readers_.erase(part.first.time);
    } else {
      readers_.try_emplace(part.first.time, comm_, part).first->second.load({batch.samples, times});
    }
  }
}

const FrameReader& SeriesReader::holder(Frame frame) const {
  return std::prev(readers_.upper_bound(frame.time))->second;
}

}  // namespace divfree
