#include "divfree/io/obstacle_reader.hpp"

namespace divfree {

ObstacleReader::ObstacleReader(const Comm& comm, const FieldSpec& spec) {
  if (spec.mask) mask_.emplace(comm, *spec.mask);
  if (spec.solid) solid_.emplace(comm, *spec.solid);
}

void ObstacleReader::load(const Frames& batch) {
  if (mask_) mask_->load(batch);
  if (solid_) solid_->load(batch);
}

bool ObstacleReader::update(Geometry& geometry, Frame frame) const {
  return geometry.use_obstacles(mask_ ? (*mask_)[frame].data() : nullptr,
                                solid_ ? (*solid_)[frame].data() : nullptr);
}

}  // namespace divfree
