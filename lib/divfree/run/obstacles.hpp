#pragma once

#include <optional>

#include "divfree/io/field_spec.hpp"
#include "divfree/io/frame_reader.hpp"

namespace divfree {

/// Reads a grid's mask and solid. Everything here is collective.
class Obstacles {
public:
  Obstacles(const Comm& comm, const FieldSpec& spec);

  void load(const Frames& batch);
  /// The CellState of each node or cell, valid until the next call. Null without mask and solid.
  [[nodiscard]] const Slab* states(Frame frame);
  /// The solid's signed distance in that frame, or null if it has none.
  [[nodiscard]] const Slab* distance(Frame frame) const;

private:
  const FieldSpec& spec_;
  std::optional<FrameReader> mask_;
  std::optional<FrameReader> solid_;
  std::optional<Slab> states_;
};

}  // namespace divfree
