#pragma once

// This internal header defines the unit in which frames are read and written.

#include <functional>

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// Some planes of some frames of one dataset, laid out in a buffer as they are in the file.
class Piece {
public:
  /// `planes` count in the order of memory, even if the file stores that axis reversed. `channels`
  /// must cover the components that are copied. The samples must lie along one axis n.
  /// `first_field` is the place of the first frame in its batch.
  Piece(const StoredField& field, std::size_t array, const Frames& frames, Range planes,
        Range channels, Index first_field = 0);

  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] const Frames& frames() const { return frames_; }
  [[nodiscard]] Range planes() const { return planes_; }

  /// These two functions copy one component between the buffer and the fields, of which there is
  /// one for each frame of the batch. With `skips_nan`, a NaN in a field leaves the buffer's value
  /// as it is.
  void to_fields(std::span<const double> buffer, std::size_t component,
                 std::span<Field> fields) const;
  void to_file(std::span<const Field> fields, std::size_t component, std::span<double> buffer,
               bool skips_nan) const;

private:
  /// Calls move(frame, offset in the slab, offset in the buffer, stride in the buffer, length) for
  /// each line.
  template <class Move>
  void for_each_line(std::size_t component, const Slab& layout, const Move& move) const;
  [[nodiscard]] Index stride(char axis) const;

  const StoredField& field_;
  const StoredArray& array_;
  Frames frames_;
  Range planes_;
  Range channels_;
  Index first_field_;
  Box box_;
};

/// Cuts a rank's planes into pieces of bounded size, at chunk boundaries, and wherever the samples
/// come to the end of an axis.
void for_each_piece(const StoredField& field, std::size_t array, const Frames& frames, Range planes,
                    Range channels, const std::function<void(const Piece&)>& work);

/// Returns the components of the field that one of its arrays holds.
[[nodiscard]] std::vector<std::size_t> components_in(const StoredField& field, std::size_t array);

/// Whether an array can be read and written straight from a slab: it must be stored in the order of
/// memory, and the slab must be large enough to be worth an HDF5 call of its own.
[[nodiscard]] bool moves_in_place(const StoredField& field, std::size_t array, const Slab& slab);
/// Returns the box in which some planes of one frame of a component are stored.
[[nodiscard]] Box box_of(const StoredField& field, std::size_t component, Frame frame,
                         Range planes);

}  // namespace divfree::h5
