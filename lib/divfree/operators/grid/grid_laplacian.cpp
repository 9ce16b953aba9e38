#include "divfree/operators/grid/grid_laplacian.hpp"

#include <array>

namespace divfree {

void GridLaplacian::apply(const Slab& x, Slab& product) const {
  Field change = divergence_.make_field();
  divergence_.subtract_gradient(x, change, GradientOn::free_values);
  divergence_.apply(change, product);
  for (double& value : product.values()) value = -value;
}

SparseMatrix GridLaplacian::assemble() const {
  const std::vector<AxisOperator>& axes = divergence_.axes();
  require_sparse_matrix(axes);
  // Each component contributes one tensor product. Missing axes have a single point.
  std::vector<std::array<Stencil, 3>> terms(axes.size());
  for (std::size_t c = 0; c < axes.size(); ++c) {
    terms[c].fill(Stencil::identity(1));
    for (std::size_t a = 0; a < axes.size(); ++a)
      terms[c].at(a) = a == c ? axes[a].stiffness() : axes[a].mass();
  }

  const Slab layout = make_vector();
  const Shape& shape = layout.shape();
  SparseRows matrix;
  for (Index row = 0; row < layout.size(); ++row) {
    const Shape index = layout.index_of(row);
    for (const auto& term : terms) {
      for (const auto& x : term[0].row(index[0])) {
        for (const auto& y : term[1].row(index[1])) {
          for (const auto& z : term[2].row(index[2])) {
            matrix.add((x.column * shape[1] + y.column) * shape[2] + z.column,
                       x.value * y.value * z.value);
          }
        }
      }
    }
    matrix.end_row();
  }
  return {layout.comm(), matrix, layout.size()};
}

}  // namespace divfree
