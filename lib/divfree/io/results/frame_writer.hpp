#pragma once

#include <memory>
#include <optional>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/node_columns.hpp"
#include "divfree/io/stored_field.hpp"

namespace divfree {

/// A field of the result.
struct ResultField {
  StoredField stored;
  /// The input's field that it replaces, from which all that is not written is carried over.
  std::optional<StoredField> source;

  /// The input's field as a result holds it: float16 and integers become float32.
  [[nodiscard]] static ResultField replacing(const StoredField& source, const Frames& frames,
                                             bool float64);
  /// A new float64 dataset with the sample and time axes of `like`, then its space, and then the
  /// components, if there are several. `shape` is the stored one.
  [[nodiscard]] static ResultField beside(const StoredField& like, const std::string& path,
                                          const Shape& shape, int components = 1);

  /// Rounds physical values to what the file will hold. Returns false if that can change nothing.
  bool round(Field& field) const;
};

/// Holds a batch of results, and writes this rank's part of them. Where a value is NaN, a field
/// that replaces the input's keeps what that had.
class FrameWriter {
public:
  /// Until `attach` is called, the writer only holds results in memory, and writes nothing.
  FrameWriter(Comm comm, ResultField field);
  FrameWriter(FrameWriter&&) noexcept;
  FrameWriter& operator=(FrameWriter&&) noexcept;
  ~FrameWriter();

  /// Has one of the field's arrays written to its dataset in an open HDF5 file. Collective.
  void attach(std::size_t array, std::int64_t file, const std::filesystem::path& name);
  [[nodiscard]] const ResultField& field() const { return field_; }

  /// Makes room for the frames of a batch. Collective.
  void begin(const Frames& batch);
  [[nodiscard]] Field& operator[](Frame frame) {
    return (is_reduced() ? reduced_frames_ : frames_)[batch_.position(frame)];
  }
  /// Makes the whole frame NaN.
  void skip(Frame frame);
  /// Writes the batch. Collective.
  void flush();

private:
  struct Files;
  [[nodiscard]] bool is_reduced() const { return columns_ || field_.stored.halo; }
  bool write_in_place(std::size_t array);
  void write_array(std::size_t array);

  Comm comm_;
  ResultField field_;
  Frames batch_;
  std::vector<Field> frames_;
  /// Memory holds less than the file if it has one result for each column of nodes, on a mesh that
  /// is one cell thick, or if it leaves out a halo. The results are then in `reduced_frames_`.
  std::optional<ColumnTransfer> columns_;
  std::vector<TensorProduct> halo_additions_;
  std::vector<Field> reduced_frames_;
  std::vector<double> buffer_;
  std::unique_ptr<Files> files_;
};

}  // namespace divfree
