#pragma once

#include <vector>

#include "divfree/arrays/tensor_product.hpp"

namespace divfree {

/// The values of an array on one side of a box. Each is a weighted sum along the axis that ends
/// there: the last value itself, or an extrapolation to the side. Every function is collective.
class Trace {
public:
  /// What a trace does along its axis: `read` is the 1 × n stencil that gives the value on the
  /// side, and `lift` the n × 1 stencil that raises that value by one.
  struct Factors {
    int axis;
    Stencil read, lift;
  };

  /// `functional` is the 1 × n stencil of that sum. `weights` are the norm's, along the same axis.
  Trace(const Comm& comm, const Shape& shape, int axis, const Stencil& functional,
        const std::vector<double>& weights);

  [[nodiscard]] const Factors& factors() const { return factors_; }
  /// Zeros, in an array whose extent along the axis is 1.
  [[nodiscard]] Slab make_values() const;
  [[nodiscard]] Slab read(const Slab& array) const;
  /// These add to the values on the side, zero them or set them, by the change of least norm.
  void add(Slab& array, const Slab& values) const;
  void clear(Slab& array) const;
  void write(Slab& array, const Slab& values) const;

private:
  Comm comm_;
  Factors factors_;
  TensorProduct read_;
  TensorProduct lift_;
};

/// The sum of a · b over all ranks. Collective.
[[nodiscard]] double dot(const Slab& a, const Slab& b);

}  // namespace divfree
