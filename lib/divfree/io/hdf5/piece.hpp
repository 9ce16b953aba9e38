#pragma once

// Internal: the unit of reading and writing frames.

#include <functional>

#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::h5 {

/// Some planes of some frames of one dataset, laid out in a buffer as they are in the file.
class Piece {
public:
  /// `planes` are as in memory; `channels` must cover the components that are moved.
  Piece(const StoredField& field, std::size_t array, const Frames& frames, Range planes,
        Range channels);

  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] Range planes() const { return planes_; }

  /// Moves one component between the buffer and the fields, one for each frame. With `keeps`,
  /// NaN leaves the buffer's value alone.
  void to_fields(std::span<const double> buffer, std::size_t component,
                 std::span<Field> fields) const;
  void to_file(std::span<const Field> fields, std::size_t component, std::span<double> buffer,
               bool keeps) const;

private:
  /// Calls move(frame, offset in the slab, offset in the buffer, stride there, length).
  template <class Move>
  void for_each_line(std::size_t component, const Slab& layout, const Move& move) const;
  [[nodiscard]] Index stride(char axis) const;

  const StoredField& field_;
  const StoredArray& array_;
  Frames frames_;
  Range planes_;
  Range channels_;
  Box box_;
};

/// Cuts a rank's planes into pieces of bounded size, at chunk boundaries.
void for_each_piece(const StoredField& field, std::size_t array, const Frames& frames, Range planes,
                    Range channels, const std::function<void(const Piece&)>& work);

/// The components that an array holds.
[[nodiscard]] std::vector<std::size_t> components_in(const StoredField& field, std::size_t array);

/// Whether an array is stored as memory holds it, in parts like this one that are worth a call
/// each.
[[nodiscard]] bool moves_in_place(const StoredField& field, std::size_t array, const Slab& slab);
/// Where some planes of one frame of a component are stored.
[[nodiscard]] Box box_of(const StoredField& field, std::size_t component, Frame frame,
                         Range planes);

}  // namespace divfree::h5
