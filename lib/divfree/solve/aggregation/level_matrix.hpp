#pragma once

#include <span>
#include <vector>

#include <petscsf.h>

#include "divfree/base/comm.hpp"
#include "divfree/base/handle.hpp"
#include "divfree/solve/aggregation/aggregates.hpp"

namespace divfree {

/// The matrix A of one level of multigrid, with its smoother. That is Gauss-Seidel within each
/// rank, and Jacobi between ranks. Vectors are this rank's part, and functions are collective.
class LevelMatrix {
public:
  LevelMatrix(Comm comm, SymmetricRows rows);

  [[nodiscard]] const Comm& comm() const { return comm_; }
  [[nodiscard]] const SymmetricRows& rows() const { return rows_; }
  /// The global numbers of this rank's unknowns, and the count of all.
  [[nodiscard]] Range own() const { return own_; }
  [[nodiscard]] Index unknowns() const { return unknowns_; }

  /// Sets y = A x.
  void multiply(std::span<const double> x, std::span<double> y);
  /// Sweeps backward from x = 0, and sets residual = b − A x.
  void smooth_from_zero(std::span<const double> b, std::span<double> x, std::span<double> residual);
  /// Sweeps forward from the given x, which is the transpose of the backward sweep.
  void smooth(std::span<const double> b, std::span<double> x, std::span<double> scratch);

  /// Groups the unknowns, and returns the matrix Pᵀ A P of the groups. P gives each unknown its
  /// amplitude times the value of its group.
  [[nodiscard]] LevelMatrix coarser(std::span<const double> amplitudes, Aggregates& aggregates);
  /// The whole matrix, on every rank by itself.
  [[nodiscard]] LevelMatrix whole() const;

private:
  void plan_exchange();
  /// Multiplies row and column i by scales[i].
  void scale(std::span<const double> scales);
  /// The matrix of a Coarsening, with its remote entries filled in.
  [[nodiscard]] LevelMatrix coarse_matrix(const Aggregates& aggregates, SymmetricRows coarse);
  /// Fills `distinct_` from the other ranks' parts of x.
  void fetch(std::span<const double> x);
  /// Adds factor times the remote entries' part of A x to y.
  void add_remote(double factor, std::span<const double> x, std::span<double> y);

  Comm comm_;
  SymmetricRows rows_;
  Range own_;
  Index unknowns_ = 0;
  std::vector<double> inverse_pivots_;
  /// The remote entries have few distinct columns. `exchange_` fetches those to `distinct_`, and
  /// each entry's column is at its place there.
  Handle<PetscSF, PetscSFDestroy> exchange_;
  std::vector<double> distinct_;
  std::vector<SymmetricRows::Local> places_;
};

}  // namespace divfree
