#include "divfree/geometry/geometry.hpp"

#include <algorithm>

#include "divfree/arrays/outer_product.hpp"
#include "divfree/base/lockstep.hpp"

namespace divfree {
namespace {

/// Collective.
bool has_both_signs(const Slab& values) {
  const auto has = [&](double sign) {
    return values.comm().any(
        std::ranges::any_of(values.values(), [&](double value) { return sign * value > 0; }));
  };
  return has(1) && has(-1);
}

}  // namespace

Geometry::Geometry(Comm comm, ResolvedGeometry resolved)
    : comm_(std::move(comm)), resolved_(std::move(resolved)) {
  if (!resolved_.mesh) {
    domain_.emplace(comm_, resolved_.grid);
    return;
  }
  fail_together_in_steps(comm_, [&] { mesh_ = resolved_.mesh->take(comm_); });
  const Route to_slabs = mesh_->to_slabs();
  mesh_positions_ = to_slabs(mesh_->positions());
  std::ranges::copy(to_slabs(mesh_->volumes),
                    volumes_.emplace(comm_, resolved_.scalar_shape()).values().begin());
  for (double& volume : volumes_->values()) volume *= resolved_.thickness();
}

bool Geometry::use_obstacles(const Slab* mask, const Slab* solid) {
  if (!resolved_.has_obstacles()) return false;
  const bool is_distance =
      resolved_.solid && resolved_.solid->tests_sign() && has_both_signs(*solid);
  const bool loses_distance = distance_ && !is_distance;
  if (loses_distance) distance_.reset();
  const bool has_moved = (is_distance && keep_if_changed(distance_, solid)) || loses_distance;

  bool differs = !states_;
  if (!states_) states_.emplace(comm_, resolved_.scalar_shape());
  for (Index p = 0; p < states_->size(); ++p) {
    const auto state = static_cast<double>(resolved_.state_at(p, mask, solid));
    differs = std::exchange(states_->values()[p], state) != state || differs;
  }
  if (!comm_.any(differs)) return has_moved;
  volumes_.reset();
  return true;
}

GridObstacles Geometry::obstacles() const {
  GridObstacles obstacles(states());
  obstacles.distance = distance_ ? &*distance_ : nullptr;
  obstacles.walls = resolved_.walls;
  return obstacles;
}

const Slab& Geometry::volumes() const {
  if (volumes_) return *volumes_;
  const Grid& grid = resolved_.grid;
  std::vector<std::vector<double>> widths;
  for (int a = 0; a < grid.dimension(); ++a) {
    widths.push_back(resolved_.volume_factors(a));
    if (grid.sizes.spans(a)) std::ranges::fill(widths.back(), 1);
  }
  for (double& width : widths[0]) width *= grid.thickness;
  volumes_ = outer_product(comm_, widths);
  for (Index p = 0; grid.sizes.values && p < volumes_->size(); ++p)
    volumes_->values()[p] *= grid.sizes.at(volumes_->index_of(p));
  for (Index p = 0; states_ && p < volumes_->size(); ++p)
    volumes_->values()[p] *= is_active(p) ? 1 : 0;
  return *volumes_;
}

bool Geometry::is_active(Index point) const {
  if (states_) return states_->values()[point] == static_cast<double>(CellState::fluid);
  return domain_ || volumes_->values()[point] > 0;
}

Point Geometry::position(Index point) const {
  if (!domain_) return mesh_positions_[point];
  const Grid& grid = resolved_.grid;
  const Shape shape = grid.shape();
  const Index plane = shape[1] * shape[2];
  const Shape index{even_share(shape[0], comm_.size(), comm_.rank()).begin + point / plane,
                    point % plane / shape[2], point % shape[2]};
  Point place{};
  for (int a = 0; a < grid.dimension(); ++a)
    place.at(grid.axes[a].direction()) = grid.axes[a].points()[index.at(a)];
  return place;
}

}  // namespace divfree
