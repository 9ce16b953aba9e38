#include "divfree/run/obstacles.hpp"

#include "divfree/operators/grid_obstacles.hpp"

namespace divfree {

Obstacles::Obstacles(const Comm& comm, const FieldSpec& spec) : spec_(spec) {
  if (spec.mask) mask_.emplace(comm, spec.mask->values);
  if (spec.solid) solid_.emplace(comm, spec.solid->values);
  if (mask_ || solid_) states_.emplace(comm, spec.scalar_shape());
}

void Obstacles::load(const Frames& batch) {
  if (mask_) mask_->load(batch);
  if (solid_) solid_->load(batch);
}

const Slab* Obstacles::distance(Frame frame) const {
  if (!solid_ || !spec_.solid->tests_sign) return nullptr;
  const Slab& values = (*solid_)[frame][0];
  return is_signed_distance(values) ? &values : nullptr;
}

const Slab* Obstacles::states(Frame frame) {
  if (!states_) return nullptr;
  const double* mask = mask_ ? (*mask_)[frame][0].values().data() : nullptr;
  const double* solid = solid_ ? (*solid_)[frame][0].values().data() : nullptr;
  for (Index p = 0; p < states_->size(); ++p) {
    const bool is_solid = solid_ && spec_.solid->contains(solid[p]);
    CellState state = is_solid ? CellState::solid : CellState::fluid;
    if (mask_ && !spec_.mask->contains(mask[p]))
      state = is_solid || spec_.mask_is_wall ? CellState::walled_outside : CellState::outside;
    states_->values()[p] = static_cast<double>(state);
  }
  return &*states_;
}

}  // namespace divfree
