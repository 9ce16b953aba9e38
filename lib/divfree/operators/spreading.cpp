#include "divfree/operators/spreading.hpp"

#include <algorithm>

#include "divfree/arrays/tensor_product.hpp"

namespace divfree {
namespace {

void add(Slab& to, const std::vector<double>& values) {
  std::ranges::transform(to.values(), values, to.values().begin(), std::plus());
}

SlabMap::Add adding(const Comm& comm, const std::vector<Stencil>& factors) {
  return [product = TensorProduct(comm, factors)](const Slab& from, Slab& to) {
    product.apply(from, to, Store::add);
  };
}

}  // namespace

SlabMap::SlabMap(const SparseMatrix& matrix)
    : forward([matrix](const Slab& from, Slab& to) { add(to, matrix * from.values()); }),
      transposed([matrix](const Slab& from, Slab& to) {
        add(to, matrix.transposed_times(from.values()));
      }) {}

SlabMap::SlabMap(const Comm& comm, std::vector<Stencil> stencils)
    : forward(adding(comm, stencils)), factors(stencils) {
  for (Stencil& stencil : stencils) stencil = stencil.transposed();
  transposed = adding(comm, stencils);
}

}  // namespace divfree
