#include "divfree/check/mass/wall_flux.hpp"

#include <algorithm>
#include <cmath>

namespace divfree {

WallFlux::WallFlux(const Discretisation& parts)
    : comm_(parts.layout.comm()),
      roles_(parts.roles),
      pieces_(comm_, parts.outflow_rows, std::ssize(roles_)) {
  for (const Discretisation::Outflow& piece : parts.outflows)
    is_on_wall_.push_back(is_wall(parts.sides[piece.side].kind));
  std::vector<double> areas =
      pieces_.weighted_product(std::vector<double>(roles_.size(), 1), pieces_).diagonal();
  for (double& area : areas) area = std::sqrt(area);
  area_ = gross(areas);
}

double WallFlux::gross(const std::vector<double>& pieces) const {
  double sum = 0;
  for (std::size_t k = 0; k < pieces.size(); ++k) sum += is_on_wall_[k] ? std::abs(pieces[k]) : 0;
  return comm_.sum(sum);
}

Measured WallFlux::measure(const SparseConstraint& constraint, const Field& flow,
                           double speed) const {
  if (area_ == 0 || speed == 0) return {0, 0};
  const auto counted_values = [&](const Field& field) {
    std::vector<double> values;
    values.reserve(roles_.size());
    for (const Slab& component : field) {
      for (const double value : component.values()) {
        const Index number = std::ssize(values);
        const bool counts =
            constraint.norm().is_active(number) && roles_[number] != Discretisation::Role::fixed;
        values.push_back(counts ? value : 0);
      }
    }
    return values;
  };
  Field free = copy_of(flow);
  constraint.held_values().clear(free);
  const std::vector<double> along = counted_values(free);
  std::vector<double> across = counted_values(flow);
  for (std::size_t i = 0; i < across.size(); ++i) across[i] -= along[i];
  // At a bend, the flow along the wall enters by one piece and leaves by the next. The true normal
  // lies between theirs, so that flux bounds the error of the node's own normal.
  const double of_bends = gross(pieces_ * along) / (area_ * speed);
  return {std::max(0.0, gross(pieces_ * across) / (area_ * speed) - of_bends), of_bends};
}

}  // namespace divfree
