#pragma once

#include "divfree/operators/sparse/null_space.hpp"
#include "divfree/operators/sparse/sparse_laplacian.hpp"

namespace divfree {

/// Among obstacles and on meshes, the Laplacian can have null vectors that no rule predicts. This
/// finds them by filtering random vectors, and adds them to `null_space`. Returns false if there
/// are too many to find them all. Collective.
[[nodiscard]] bool search_null_vectors(const SparseDivergence& divergence,
                                       const SparseLaplacian& laplacian, const LinearSolve& solve,
                                       NullSpace& null_space);

}  // namespace divfree
