#include "divfree/operators/sparse_constraint.hpp"

#include <utility>
#include <vector>

#include "divfree/operators/sparse/sparse_held_values.hpp"

namespace divfree {

/// Each part takes what it needs out of the Discretisation, and refers to the parts above it.
struct SparseConstraint::Parts {
  explicit Parts(Discretisation& from)
      : seams(from),
        norm(from, seams),
        weights_and_fixed(from, seams, norm),
        divergence(from, norm, weights_and_fixed),
        laplacian(from, norm, weights_and_fixed, divergence),
        held_values(from, norm, weights_and_fixed, divergence, laplacian),
        interpolate(std::move(from.interpolate)),
        view(std::move(from.view)) {}

  Seams seams;
  SparseNorm norm;
  WeightsAndFixedValues weights_and_fixed;
  SparseDivergence divergence;
  SparseLaplacian laplacian;
  SparseHeldValues held_values;
  decltype(Discretisation::interpolate) interpolate;
  std::shared_ptr<const PointView> view;
};

SparseConstraint::SparseConstraint(Discretisation discretisation)
    : parts_(std::make_unique<Parts>(discretisation)) {
  // A parameter lives until the end of the caller's expression, which may set up a whole solver.
  const Discretisation leftovers = std::move(discretisation);
}

SparseConstraint::~SparseConstraint() = default;

const Divergence& SparseConstraint::divergence() const { return parts_->divergence; }
const WeightedNorm& SparseConstraint::norm() const { return parts_->norm; }
const HeldValues& SparseConstraint::held_values() const { return parts_->held_values; }
HeldValues& SparseConstraint::held_values() { return parts_->held_values; }
const Laplacian& SparseConstraint::laplacian() const { return parts_->laplacian; }
std::shared_ptr<const PointView> SparseConstraint::point_view() const { return parts_->view; }

Field SparseConstraint::interpolate(const Slab& scalar) const {
  Field values = make_field();
  parts_->interpolate(scalar, values);
  return values;
}

void SparseConstraint::set_medium(const Slab* density, const Slab* weight) {
  const auto at_values = [&](const Slab* scalar) {
    std::vector<double> flat;
    if (scalar == nullptr) return flat;
    const Field values = interpolate(*scalar);
    for_each_value(values, [&](Index /*number*/, double value) { flat.push_back(value); });
    return flat;
  };
  // The calls are collective, so their order must not be left to the compiler.
  std::vector<double> densities = at_values(density);
  parts_->norm.set_medium(std::move(densities), at_values(weight));
  parts_->weights_and_fixed.follow_medium();
  parts_->laplacian.follow_medium();
  parts_->held_values.follow_medium();
}

}  // namespace divfree
