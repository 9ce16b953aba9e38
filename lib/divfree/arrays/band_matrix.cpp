#include "divfree/arrays/band_matrix.hpp"

#include <complex>

#include <lapacke.h>

namespace divfree {

BandMatrix::BandMatrix(Index size, Index reach)
    : size_(size), reach_(reach), entries_(size * height()), pivots_(size) {}

void BandMatrix::factorise() {
  LAPACKE_dgbtrf_work(LAPACK_COL_MAJOR, size_, size_, reach_, reach_, entries_.data(), height(),
                      pivots_.data());
}

void BandMatrix::solve(std::span<double> values) const {
  LAPACKE_dgbtrs_work(LAPACK_COL_MAJOR, 'N', size_, reach_, reach_, 1, entries_.data(), height(),
                      pivots_.data(), values.data(), size_);
}

}  // namespace divfree
