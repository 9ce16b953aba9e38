#pragma once

#include <optional>
#include <span>
#include <vector>

#include "divfree/arrays/fourier.hpp"
#include "divfree/arrays/tensor_product.hpp"
#include "divfree/operators/constraint.hpp"

namespace divfree {

/// The flux balance D of a box and its weighted transpose, from one operator for each axis.
/// Functions are as in Constraint.
class GridDivergence {
public:
  GridDivergence(Domain domain, std::vector<AxisOperator> axes);

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] const std::vector<AxisOperator>& axes() const { return axes_; }
  [[nodiscard]] Shape balance_shape() const;
  [[nodiscard]] Slab make_balance() const { return {domain_.comm(), balance_shape()}; }

  /// Work on some planes of a component, which is cheap while they are in the cache.
  using Visit = std::function<void(int component, Range planes)>;

  /// Also visits every plane of u once.
  void apply(const Field& u, Slab& balance, const Visit& visit = {}) const;
  /// Also visits every plane of v once, before changing it.
  void correct(const Slab& multiplier, Field& v, bool held_too, const Visit& visit = {}) const;
  [[nodiscard]] Peak relative_divergence(const Slab& balance,
                                         std::span<const double> component_scales) const;

private:
  /// A tensor product, which spectral axes skip when it only scales.
  struct Product {
    Product(const Comm& comm, const std::vector<Stencil>& factors);
    TensorProduct tensor;
    std::optional<double> scale;
  };
  struct Component {
    Product balance;
    Product free_gradient;
    Product gradient;
    std::optional<FourierDerivative> fourier;
  };

  [[nodiscard]] LineSweep::Work derivative(int axis, double scale) const;
  /// Whether a component's term needs the whole array at once, and not a block of planes.
  [[nodiscard]] bool needs_whole(int c, const Product& product) const;
  Slab& scratch() const;

  Domain domain_;
  std::vector<AxisOperator> axes_;
  std::vector<Component> components_;
  std::vector<double> plane_volumes_;  ///< Of the control volumes, across the first axis.
  std::vector<double> first_widths_;
  mutable LineSweep sweep_;
  mutable std::optional<Slab> scratch_;
};

}  // namespace divfree
