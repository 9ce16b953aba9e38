#pragma once

#include <span>
#include <string>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/arrays/flat_layout.hpp"
#include "divfree/geometry/peak.hpp"
#include "divfree/operators/outlet.hpp"

namespace divfree {

/// The flux out through one side of the domain.
struct SideFlux {
  std::string side;
  Side kind;
  double outflow;
};

/// The values that a gradient may change.
enum class GradientOn {
  free_values,  ///< The held values stay as they are.
  all_values,
};

/// The discrete divergence D, and its adjoint W⁻¹ Dᵀ under the constraint's norm.
///
/// D u is called the balance of u. It has one entry for each control volume, the net outflow, and
/// includes the density if there is one. Every function that takes or makes a slab is collective.
class Divergence {
public:
  Divergence(const Divergence&) = delete;
  Divergence& operator=(const Divergence&) = delete;
  virtual ~Divergence() = default;

  [[nodiscard]] const Comm& comm() const { return layout_.comm(); }
  [[nodiscard]] const std::vector<Shape>& field_shapes() const { return layout_.shapes(); }
  [[nodiscard]] const Shape& balance_shape() const { return balance_shape_; }
  /// A vector field of zeros.
  [[nodiscard]] Field make_field() const { return layout_.make_field(); }
  /// A zero for each control volume.
  [[nodiscard]] Slab make_balance() const { return {comm(), balance_shape_}; }

  /// Sets balance = D u.
  virtual void apply(const Field& u, Slab& balance) const = 0;
  /// Does the same and returns `component_scales(u)`, in one pass over u where that is possible.
  [[nodiscard]] virtual std::vector<double> apply_and_measure_scale(const Field& u,
                                                                    Slab& balance) const;
  /// Sets v −= W⁻¹ Dᵀ λ. Away from open sides, W⁻¹ Dᵀ λ approximates the gradient of −λ.
  virtual void subtract_gradient(const Slab& multiplier, Field& v, GradientOn values) const = 0;
  /// Sets v = u − W⁻¹ Dᵀ λ with the held values of u, in one pass over v where that is possible.
  virtual void copy_less_gradient(const Field& u, const Slab& multiplier, Field& v) const;
  /// The integral over each control volume of a scalar that is given at the nodes or cells.
  [[nodiscard]] virtual Slab integrate(const Slab& scalar) const = 0;

  /// The mass flux ρ u, with NaN at values that are not active. It is written to `storage`, which
  /// may be empty, unless it is u itself.
  [[nodiscard]] virtual const Field& mass_flux(const Field& u, Field& storage) const = 0;
  /// The largest magnitude of each component of ρ u, among the active values.
  [[nodiscard]] virtual std::vector<double> component_scales(const Field& u) const = 0;
  /// The largest |balance| / (volume · Σₐ scaleₐ / hₐ), where hₐ is the local step along axis a.
  [[nodiscard]] virtual Peak relative_divergence(const Slab& balance,
                                                 std::span<const double> scales) const = 0;
  /// The flux of ρ u through each side. These sum to the total of the balance.
  [[nodiscard]] virtual std::vector<SideFlux> side_fluxes(const Field& u) const = 0;
  /// The same for each outlet. Only a grid with a mask or a solid has any.
  [[nodiscard]] virtual std::vector<Outlet> outlet_fluxes(const Field& /*u*/) const { return {}; }

  /// Does what `apply_and_measure_scale` does and sets v = u, in one pass where that is possible.
  [[nodiscard]] virtual std::vector<double> copy_and_apply(const Field& u, Field& v,
                                                           Slab& balance) const;
  /// The `relative_divergence`, except that the search may end at any value over `limit`.
  [[nodiscard]] virtual Peak relative_divergence_up_to(const Slab& balance,
                                                       std::span<const double> scales,
                                                       double /*limit*/) const {
    return relative_divergence(balance, scales);
  }

protected:
  Divergence(FlatLayout layout, const Shape& balance_shape);

private:
  FlatLayout layout_;
  Shape balance_shape_;
};

}  // namespace divfree
