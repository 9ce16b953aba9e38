#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/node_columns.hpp"
#include "divfree/io/stored_field.hpp"

namespace divfree {

/// Reads this rank's part of a batch of frames, as physical float64 values. "No data" reads as NaN.
class FrameReader {
public:
  /// Collective.
  FrameReader(Comm comm, StoredField field);
  FrameReader(FrameReader&&) noexcept;
  FrameReader& operator=(FrameReader&&) noexcept;
  ~FrameReader();

  [[nodiscard]] const StoredField& stored() const { return field_; }

  /// Collective.
  void load(const Frames& batch);
  /// A frame of the loaded batch.
  [[nodiscard]] const Field& operator[](Frame frame) const;

  /// A frame's values as they are stored, if the field is one plain array of float32. A caller that
  /// can use these is spared their conversion to float64.
  [[nodiscard]] std::optional<std::span<const float>> singles(Frame frame) const;

  /// Says whether a value is bad, given its place among this rank's values of all components.
  using Test = std::function<bool(Index number, double value)>;
  /// Names the dataset and the stored index of a frame's first bad value, if it has one. Without a
  /// test, a value is bad if it is not finite. Collective.
  [[nodiscard]] std::optional<std::string> find_bad_value(Frame frame,
                                                          const Test& is_bad = {}) const;

private:
  struct Files;
  [[nodiscard]] bool is_reduced() const { return columns_ || field_.halo; }
  [[nodiscard]] bool read_in_place(std::size_t array);
  void read_array(std::size_t array);
  [[nodiscard]] Frame stored_frame(Frame frame) const;
  [[nodiscard]] std::string describe_value(Frame frame, std::size_t component,
                                           Index position) const;

  Comm comm_;
  StoredField field_;
  Frames loaded_;
  /// Frames that were read into `singles_` are converted to float64 when they are first asked for.
  mutable std::vector<Field> frames_;
  mutable std::vector<bool> is_narrow_;
  std::vector<std::vector<float>> singles_;
  /// Memory holds less than the file if it takes the means over columns of nodes, on a mesh that is
  /// one cell thick, or if it leaves out a halo. The frames are then in `reduced_frames_`.
  std::optional<ColumnTransfer> columns_;
  std::vector<TensorProduct> halo_removals_;
  std::vector<Field> reduced_frames_;
  std::vector<double> buffer_;
  std::unique_ptr<Files> files_;
};

}  // namespace divfree
