#pragma once

#include <span>
#include <vector>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/operators/point_view.hpp"

namespace divfree {

/// The PointView of a grid. It averages values on faces, and balances on corners, to the centres.
class GridPointView final : public PointView {
public:
  GridPointView(const Comm& comm, std::span<const AxisOperator> axes);

  void component(const Field& u, int c, Slab& values) const override {
    components_[c].apply(u[c], values);
  }
  void divergence(const Slab& balance, Slab& values) const override {
    divergence_.apply(balance, values);
  }
  void multiplier(const Slab& multiplier, Slab& values) const override {
    multiplier_.apply(multiplier, values);
  }

private:
  std::vector<TensorProduct> components_;
  TensorProduct divergence_;
  TensorProduct multiplier_;
};

}  // namespace divfree
