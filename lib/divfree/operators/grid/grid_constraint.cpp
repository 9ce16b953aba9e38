#include "divfree/operators/grid/grid_constraint.hpp"

#include "divfree/base/error.hpp"
#include "divfree/operators/grid/grid_divergence.hpp"
#include "divfree/operators/grid/grid_held_values.hpp"
#include "divfree/operators/grid/grid_laplacian.hpp"
#include "divfree/operators/grid/grid_norm.hpp"
#include "divfree/operators/grid/grid_point_view.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

struct GridConstraint::Parts {
  Parts(const Domain& domain, Scheme scheme, const CorrectionOptions& options)
      : divergence(domain, axis_operators(domain.grid(), scheme, options.norm)),
        norm(divergence.axes()),
        held_values(divergence, options),
        laplacian(divergence) {}

  GridDivergence divergence;
  GridNorm norm;
  GridHeldValues held_values;
  GridLaplacian laplacian;
};

GridConstraint::GridConstraint(const Domain& domain, Scheme scheme,
                               const CorrectionOptions& options)
    : parts_(std::make_unique<Parts>(domain, scheme, options)) {}

GridConstraint::~GridConstraint() = default;

const Divergence& GridConstraint::divergence() const { return parts_->divergence; }
const WeightedNorm& GridConstraint::norm() const { return parts_->norm; }
const HeldValues& GridConstraint::held_values() const { return parts_->held_values; }
HeldValues& GridConstraint::held_values() { return parts_->held_values; }
const Laplacian& GridConstraint::laplacian() const { return parts_->laplacian; }

std::shared_ptr<const PointView> GridConstraint::point_view() const {
  return std::make_shared<GridPointView>(parts_->divergence.comm(), parts_->divergence.axes());
}

void GridConstraint::set_medium(const Slab* density, const Slab* weight) {
  if (density != nullptr || weight != nullptr)
    refuse("a GridConstraint takes no density or weight. Use a SparseConstraint");
}

}  // namespace divfree
