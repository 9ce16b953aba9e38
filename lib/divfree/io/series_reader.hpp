#pragma once

#include <map>
#include <span>

#include "divfree/io/frame_reader.hpp"

namespace divfree {

/// Reads a batch of frames together with their neighbours in time, in whichever files those lie.
class SeriesReader {
public:
  /// `parts` are the field in each file, in the order of time. They must outlive the reader.
  SeriesReader(Comm comm, std::span<const StoredField> parts, Index neighbours);

  /// Collective.
  void load(const Frames& batch);
  /// The reader that holds a frame of the batch, or a neighbour.
  [[nodiscard]] const FrameReader& holder(Frame frame) const;

private:
  Comm comm_;
  std::span<const StoredField> parts_;
  Index neighbours_;
  std::map<Index, FrameReader> readers_;  ///< The key is the reader's first time.
};

}  // namespace divfree
