#pragma once

#include <vector>

#include "divfree/arrays/tensor_product.hpp"

namespace divfree {

/// The values of an array on one side of a box. Each is a weighted sum along the axis that ends
/// there: the last value itself, or an extrapolation to the side. Every function is collective.
class Trace {
public:
  /// `functional` is the 1 × n stencil of that sum. `weights` are the norm's, along the same axis.
  Trace(const Comm& comm, const Shape& shape, int axis, const Stencil& functional,
        const std::vector<double>& weights);

  /// Zeros, in an array whose extent along the axis is 1.
  [[nodiscard]] Slab make_values() const;
  [[nodiscard]] Slab read(const Slab& array) const;
  /// These add to the values on the side, zero them or set them, by the change of least norm.
  void add(Slab& array, const Slab& values) const;
  void clear(Slab& array) const;
  void write(Slab& array, const Slab& values) const;

private:
  Comm comm_;
  TensorProduct read_;
  TensorProduct lift_;
};

/// The sum of a · b over all ranks. Collective.
[[nodiscard]] double dot(const Slab& a, const Slab& b);

}  // namespace divfree
