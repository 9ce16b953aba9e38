#pragma once

#include <optional>
#include <span>
#include <vector>

#include "divfree/arrays/fourier.hpp"
#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/domain.hpp"
#include "divfree/operators/divergence.hpp"
#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/operators/grid/poles.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {

/// The divergence of a whole box, made of one operator for each axis. It works through the arrays
/// in blocks of planes that fit the cache, so that each is read from memory once.
class GridDivergence final : public Divergence {
public:
  /// One side of the box.
  struct BoxSide {
    int axis;
    int end;
    Side kind;
    Trace normal_component;
    Slab areas;  ///< The area that each value of the trace stands for.
  };

  GridDivergence(Domain domain, std::vector<AxisOperator> axes);

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] const std::vector<AxisOperator>& axes() const { return axes_; }
  /// Makes the values on each pole one vector, which changes no balance. Collective.
  void join_poles(Field& v) const {
    if (poles_) poles_->join_vectors(v[0].values(), v[1].values());
  }
  /// The sides, in the order x−, x+, y− and so on. The first call is collective.
  [[nodiscard]] const std::vector<BoxSide>& sides() const;

  void apply(const Field& u, Slab& balance) const override { sum_terms(u, balance, {}, nullptr); }
  [[nodiscard]] std::vector<double> apply_and_measure_scale(const Field& u,
                                                            Slab& balance) const override;
  [[nodiscard]] std::vector<double> copy_and_apply(const Field& u, Field& v,
                                                   Slab& balance) const override;
  void subtract_gradient(const Slab& multiplier, Field& v, GradientOn values) const override {
    subtract_from(v, multiplier, v, values);
  }
  void copy_less_gradient(const Field& u, const Slab& multiplier, Field& v) const override {
    subtract_from(u, multiplier, v, GradientOn::free_values);
  }
  [[nodiscard]] Slab integrate(const Slab& scalar) const override;

  [[nodiscard]] const Field& mass_flux(const Field& u, Field& /*storage*/) const override {
    return u;  // NOLINT(bugprone-return-const-ref-from-parameter): the interface says so
  }
  [[nodiscard]] std::vector<double> component_scales(const Field& u) const override {
    return largest_magnitudes(u);
  }
  [[nodiscard]] Peak relative_divergence(const Slab& balance,
                                         std::span<const double> scales) const override;
  [[nodiscard]] Peak relative_divergence_up_to(const Slab& balance, std::span<const double> scales,
                                               double limit) const override;
  [[nodiscard]] std::vector<SideFlux> side_fluxes(const Field& u) const override;

private:
  struct Product {
    Product(const Comm& comm, const std::vector<Stencil>& factors);
    TensorProduct tensor;
    /// The factor, if the product only scales. A Fourier derivative then takes that on itself.
    std::optional<double> scale;
    /// Or else a factor for each row, if it only scales the rows of a 2-D array, as on a sphere.
    std::vector<double> row_scales;
  };
  /// One component's term in D, and in W⁻¹ Dᵀ with and without its held values.
  struct Component {
    Product balance;
    Product free_gradient;
    Product gradient;
    std::optional<FourierDerivative> fourier;
  };

  /// Sets balance = D u. In the same pass, it raises `largest` to the largest magnitude of each
  /// component unless that is empty, and copies u to `copy` unless that is null.
  void sum_terms(const Field& u, Slab& balance, std::span<double> largest, Field* copy) const;
  /// Sets v = u − W⁻¹ Dᵀ λ. u and v may be the same field.
  void subtract_from(const Field& u, const Slab& multiplier, Field& v, GradientOn values) const;
  /// The same for the tensor products alone, which know nothing of poles.
  void subtract_products(const Field& u, const Slab& multiplier, Field& v, GradientOn values) const;

  [[nodiscard]] LineSweep::Work fourier_derivative(int axis, double scale) const;
  /// Applies a product and the Fourier derivative along axis c to a block of planes, and adds the
  /// result to `to`.
  void add_derivative(Range block, int c, const Product& product, const Slab& from, Slab& to) const;
  /// Whether a component's term needs the whole array at once, and not a block of planes.
  [[nodiscard]] bool needs_whole_array(int c, const Product& product) const;
  Slab& scratch() const;

  Domain domain_;
  std::vector<AxisOperator> axes_;
  std::vector<Component> components_;
  /// Control volume k of plane i has the volume plane_widths_[i] · plane_areas_[k].
  std::vector<double> plane_widths_;
  std::vector<double> plane_areas_;
  /// For each axis and row: the area that the other components cross, over the row's volume. It is
  /// 1 except along a latitude.
  std::vector<std::vector<double>> crowding_;
  /// Set if a row lies on a pole, and the longitudes go round it in equal steps.
  std::optional<Poles> poles_;
  mutable std::vector<BoxSide> sides_;
  mutable LineSweep sweep_;
  mutable std::optional<Slab> scratch_;
  mutable std::vector<double> scaled_rows_;
};

}  // namespace divfree
