#pragma once

#include <memory>

#include "divfree/operators/constraint.hpp"
#include "divfree/operators/discretisation.hpp"

namespace divfree {

/// The constraint of any Discretisation, in a medium of any density and weight. Its parts are
/// sparse matrices and vectors, and are defined in the folder `sparse`.
class SparseConstraint final : public Constraint {
public:
  /// Collective.
  explicit SparseConstraint(Discretisation discretisation);
  ~SparseConstraint() override;

  [[nodiscard]] const Divergence& divergence() const override;
  [[nodiscard]] const WeightedNorm& norm() const override;
  [[nodiscard]] const HeldValues& held_values() const override;
  [[nodiscard]] HeldValues& held_values() override;
  [[nodiscard]] const Laplacian& laplacian() const override;
  [[nodiscard]] std::shared_ptr<const PointView> point_view() const override;
  void set_medium(const Slab* density, const Slab* weight) override;

  /// Takes a scalar at the nodes or cells to the position of each value. Collective.
  [[nodiscard]] Field interpolate(const Slab& scalar) const;

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace divfree
