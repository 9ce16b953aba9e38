#include "divfree/operators/laplacian.hpp"

#include "divfree/base/error.hpp"

namespace divfree {

SymmetricRows Laplacian::symmetric_rows() const { return symmetric_rows_of(assemble()); }

void require_sparse_matrix(std::span<const AxisOperator> axes) {
  if (!any_spectral(axes)) return;
  refuse(
      "scheme spectral has no sparse matrix on periodic axes, so it cannot use the PETSc "
      "preconditioner that was asked for. Drop -pc_type, or use {} or central4",
      Option{"scheme", "central2"});
}

}  // namespace divfree
