#pragma once

#include <vector>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/grid.hpp"

namespace divfree {

/// The factor of a Blur for n entries along one axis.
[[nodiscard]] Stencil gaussian(const Axis& axis, Index n);

/// A Gaussian filter whose standard deviation is two entries, for an array that lies along a grid's
/// axes. It keeps constants, and is its own transpose unless the array repeats a periodic end.
class Blur {
public:
  Blur(const Comm& comm, const Grid& grid, const Shape& shape);

  /// Collective.
  [[nodiscard]] Slab operator()(const Slab& values) const;

private:
  std::vector<TensorProduct> along_axes_;
};

}  // namespace divfree
