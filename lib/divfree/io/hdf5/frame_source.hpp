#pragma once

// This internal header keeps compressed chunks that hold many frames from being decoded anew for
// every batch.

#include <optional>

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// A dataset that is read a few frames at a time, mostly in their order.
///
/// A chunk can only be decoded whole. If it runs along time, every batch needs a sliver of every
/// chunk, and memory cannot hold the rest. So from the second such batch on, the other frames of
/// those chunks are kept in a scratch file. That has no name, and ends with the process.
class FrameSource {
public:
  explicit FrameSource(StoredArray array);

  /// The array's own dataset.
  [[nodiscard]] hid_t dataset() const { return dataset_; }
  /// Returns a dataset of the array's shape and type that has its values within `batch`. It is
  /// valid until this is called for another batch.
  [[nodiscard]] hid_t holding(const Box& batch);

private:
  void take_note_of(const Box& batch);
  /// What is worth keeping for the latest batch and those after it, if anything.
  [[nodiscard]] std::optional<Box> look_ahead() const;

  StoredArray array_;
  Id dataset_;
  /// The latest batch, and the smallest box round all batches.
  Box latest_, visited_;
  bool went_back_ = false;  ///< Whether a batch has come before an earlier one, as in a survey.
  Index values_read_ = 0;   ///< In all batches.
  Id scratch_;
  std::optional<Box> in_scratch_;
};

}  // namespace divfree::h5
