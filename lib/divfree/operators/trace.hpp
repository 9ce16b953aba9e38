#pragma once

#include <vector>

#include "divfree/arrays/tensor_product.hpp"

namespace divfree {

/// The values of an array on one side of the box: a weighted sum along one axis.
/// Every function is collective.
class Trace {
public:
  /// `functional` is 1 × n, and `weights` are those of the array along the axis.
  Trace(const Comm& comm, const Shape& shape, int axis, const Stencil& functional,
        const std::vector<double>& weights);

  /// Zeros, in an array whose extent along the axis is 1.
  [[nodiscard]] Slab make_values() const;
  [[nodiscard]] Slab read(const Slab& array) const;
  /// Each makes the change of least weighted norm.
  void add(Slab& array, const Slab& values) const;
  void clear(Slab& array) const;
  void write(Slab& array, const Slab& values) const;

private:
  Comm comm_;
  TensorProduct read_;
  TensorProduct lift_;
};

/// Σ a · b over all ranks.
[[nodiscard]] double dot(const Slab& a, const Slab& b);

}  // namespace divfree
