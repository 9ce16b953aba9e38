#pragma once

#include "divfree/geometry/geometry.hpp"
#include "divfree/io/field_spec.hpp"
#include "divfree/io/frame_reader.hpp"

namespace divfree {

/// Reads a grid's mask and solid. Everything here is collective.
class ObstacleReader {
public:
  ObstacleReader(const Comm& comm, const FieldSpec& spec);

  void load(const Frames& batch);
  /// Gives a geometry the obstacles of a loaded frame, and returns whether they have changed.
  bool update(Geometry& geometry, Frame frame) const;

private:
  std::optional<FrameReader> mask_;
  std::optional<FrameReader> solid_;
};

}  // namespace divfree
