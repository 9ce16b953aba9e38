#pragma once

#include <memory>
#include <vector>

#include "divfree/operators/divergence.hpp"
#include "divfree/operators/held_values.hpp"
#include "divfree/operators/laplacian.hpp"
#include "divfree/operators/point_view.hpp"
#include "divfree/operators/weighted_norm.hpp"

namespace divfree {

/// The parts that define the nearest field to u that obeys a conservation law:
///
///     v = argmin ‖v − u‖_W  subject to  D v = g,  with the held values of v given.
///
/// A GridConstraint covers a whole box, and a SparseConstraint any geometry. `make_constraint`
/// chooses between them. Every function that takes or makes a field or a slab is collective.
class Constraint {
public:
  Constraint() = default;
  Constraint(const Constraint&) = delete;
  Constraint& operator=(const Constraint&) = delete;
  virtual ~Constraint() = default;

  /// The operator D.
  [[nodiscard]] virtual const Divergence& divergence() const = 0;
  /// The weights W.
  [[nodiscard]] virtual const WeightedNorm& norm() const = 0;
  /// The values that walls and fixed sides prescribe.
  [[nodiscard]] virtual const HeldValues& held_values() const = 0;
  [[nodiscard]] virtual HeldValues& held_values() = 0;

  /// The product D W⁻¹ Dᵀ of the three parts above, which is all that a solver needs.
  [[nodiscard]] virtual const Laplacian& laplacian() const = 0;
  /// Brings values and balances to the nodes or cells, for display. Collective.
  [[nodiscard]] virtual std::shared_ptr<const PointView> point_view() const = 0;

  /// Sets a density ρ and a weight ω, each a scalar at the nodes or cells, or null for 1. The law
  /// becomes D (ρ v) = g, and the weights W ρ ω. A Projector that uses this constraint must then be
  /// refreshed.
  /// @throws Error if either is not positive and finite at an active value, or if the constraint is
  ///         a GridConstraint, which takes neither.
  virtual void set_medium(const Slab* density, const Slab* weight) = 0;

  [[nodiscard]] const std::vector<Shape>& field_shapes() const {
    return divergence().field_shapes();
  }
  /// A vector field of zeros.
  [[nodiscard]] Field make_field() const { return divergence().make_field(); }
  /// A zero for each control volume.
  [[nodiscard]] Slab make_balance() const { return divergence().make_balance(); }
  /// ‖u − v‖_W. `scale` should be near the largest value, to keep the squares in range.
  [[nodiscard]] double distance(const Field& u, const Field& v, double scale) const {
    return norm().distance(u, v, scale);
  }
};

}  // namespace divfree
