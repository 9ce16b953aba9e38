#include "divfree/run/geometry.hpp"

#include <cmath>
#include <cstring>

#include "divfree/domain/cell_state.hpp"
#include "divfree/domain/flat_layout.hpp"
#include "divfree/operators/scheme.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {

bool keep_if_changed(std::optional<Slab>& kept, const Slab* values) {
  if (values == nullptr) return false;
  const bool differs =
      !kept || (values->size() > 0 && std::memcmp(kept->values().data(), values->values().data(),
                                                  values->values().size_bytes()) != 0);
  if (!values->comm().any(differs)) return false;
  if (!kept) kept.emplace(values->comm(), values->shape());
  kept->assign(*values);
  return true;
}

void Geometry::forget() {
  domain_.reset();
  mesh_identity_.reset();
  states_.reset();
  distance_.reset();
  volumes_.reset();
  mesh_positions_.clear();
}

bool Geometry::use_case(const FieldSpec& spec) {
  if (spec.mesh ? mesh_identity_ == spec.mesh->identity : domain_ && domain_->grid() == spec.grid)
    return false;
  forget();
  shape_ = spec.scalar_shape();
  location_known_ = spec.location_known;
  walls_ = spec.walls;
  if (!spec.mesh) {
    domain_.emplace(comm_, spec.grid);
    return true;
  }
  comm_.fail_together([&] { mesh_ = spec.mesh->take(); });
  mesh_identity_ = spec.mesh->identity;
  const Range own = FlatLayout(comm_, {shape_}).own();
  for (Index value = own.begin; value < own.end; ++value)
    mesh_positions_.push_back(mesh_->position(value));
  std::ranges::copy(mesh_->volumes(own), volumes_.emplace(comm_, shape_).values().begin());
  for (double& volume : volumes_->values()) volume *= spec.thickness();
  return true;
}

bool Geometry::use_obstacles(const Slab* states, const Slab* distance) {
  const bool loses_distance = distance_ && distance == nullptr;
  if (loses_distance) distance_.reset();
  const bool has_moved = keep_if_changed(distance_, distance) || loses_distance;
  if (!keep_if_changed(states_, states)) return has_moved;
  volumes_.reset();
  return true;
}

GridObstacles Geometry::obstacles() const {
  GridObstacles obstacles(states());
  obstacles.distance = distance_ ? &*distance_ : nullptr;
  obstacles.walls = walls_;
  return obstacles;
}

const Slab& Geometry::volumes() const {
  if (volumes_) return *volumes_;
  const Grid& grid = domain_->grid();
  const Location location =
      grid.location == Location::nodes && location_known_ ? Location::nodes : Location::centres;
  std::vector<std::vector<double>> widths;
  for (const Axis& axis : grid.axes)
    widths.push_back(central2_operator(axis.opened(), location).tangential_weights);
  volumes_ = outer_product(comm_, widths);
  for (Index p = 0; states_ && p < volumes_->size(); ++p)
    volumes_->values()[p] *= counts(p) ? 1 : 0;
  return *volumes_;
}

bool Geometry::counts(Index point) const {
  if (states_) return states_->values()[point] == static_cast<double>(CellState::fluid);
  return domain_ || volumes_->values()[point] > 0;
}

Point Geometry::position(Index point) const {
  if (!domain_) return mesh_positions_[point];
  const Index plane = shape_[1] * shape_[2];
  const Shape index{even_share(shape_[0], comm_.size(), comm_.rank()).begin + point / plane,
                    point % plane / shape_[2], point % shape_[2]};
  Point place{};
  const Grid& grid = domain_->grid();
  for (int a = 0; a < grid.dimension(); ++a)
    place.at(grid.axes[a].direction()) = grid.axes[a].points()[index.at(a)];
  return place;
}

}  // namespace divfree
