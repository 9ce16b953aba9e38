#pragma once

#include <memory>
#include <optional>

#include "divfree/io/stored_field.hpp"

namespace divfree {

/// Reads this rank's part of a batch of frames, as physical float64 values. "No data" reads as NaN.
class FrameReader {
public:
  /// `neighbours` more times are read on both sides of each batch, where they exist. Collective.
  FrameReader(Comm comm, StoredField field, Index neighbours = 0);
  FrameReader(FrameReader&&) noexcept;
  FrameReader& operator=(FrameReader&&) noexcept;
  ~FrameReader();

  [[nodiscard]] const StoredField& stored() const { return field_; }

  /// Collective.
  void load(const Frames& batch);
  /// A frame of the loaded batch.
  [[nodiscard]] const Field& operator[](Frame frame) const;

  /// Names the dataset and the stored index of a frame's first value that is not finite, if it has
  /// one. Collective.
  [[nodiscard]] std::optional<std::string> find_bad_value(Frame frame) const;

private:
  struct Files;
  void read_array(std::size_t array);
  [[nodiscard]] Frame stored_frame(Frame frame) const;
  [[nodiscard]] std::string describe_value(Frame frame, std::size_t component,
                                           Index position) const;

  Comm comm_;
  StoredField field_;
  Index neighbours_;
  Frames loaded_;
  std::vector<Field> frames_;
  std::vector<double> buffer_;
  std::unique_ptr<Files> files_;
};

}  // namespace divfree
