#include "divfree/solve/multilevel.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/solve/sparse_methods.hpp"

namespace divfree {
namespace {

using petsc::check;

petsc::Vector view_of(const Comm& comm, const std::vector<double>& values) {
  petsc::Vector vector;
  check(VecCreateMPIWithArray(comm.raw(), 1, static_cast<PetscInt>(values.size()), PETSC_DECIDE,
                              values.data(), vector.receive()));
  return vector;
}

}  // namespace

struct Multilevel::Factorised {
  /// Every rank factorises the whole matrix, since one solve by MUMPS would take longer than the
  /// rest of an iteration. The matrix belongs to the aggregates of the given level.
  Factorised(const Comm& comm, const SparseMatrix& matrix, const Level& last)
      : residual(view_of(comm, last.coarse_residual)),
        solution(view_of(comm, last.coarse_solution)) {
    PC pc = nullptr;
    check(KSPCreate(comm.raw(), solver.receive()));
    check(KSPSetOptionsPrefix(solver, "coarse_"));  // The user's options are not for this solve.
    check(KSPSetOperators(solver, matrix.petsc(), matrix.petsc()));
    check(KSPSetType(solver, KSPPREONLY));
    check(KSPGetPC(solver, &pc));
    if (comm.size() > 1) {
      KSP own = nullptr;
      check(PCSetType(pc, PCREDUNDANT));
      check(PCRedundantGetKSP(pc, &own));
      check(KSPGetPC(own, &pc));
    }
    check(PCSetType(pc, PCLU));
    check(PCFactorSetZeroPivot(pc, 0));  // PETSc's threshold would depend on the mesh's units.
    set_up_solver(solver);
  }

  petsc::Vector residual, solution;
  petsc::Solver solver;
};

Multilevel::Multilevel(const Comm& comm, const MatrixFreeLaplacian& laplacian,
                       const Vector& diagonal, double shift) {
  auto [aggregates, matrix] = laplacian.coarse_level(diagonal);
  Vector coarse_shifts(aggregates.size());
  aggregates.sum(diagonal, coarse_shifts);
  for (double& value : coarse_shifts) value *= shift;
  check(MatSetOption(matrix.petsc(), MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  check(MatDiagonalSet(matrix.petsc(), view_of(comm, coarse_shifts), ADD_VALUES));
  add_level(diagonal, 1, std::move(aggregates));

  // The work of a factorisation grows like the square of its size, so this keeps it in proportion
  // to a rank's other work.
  const double cheap_to_factorise = 6 * std::sqrt(comm.max(static_cast<double>(diagonal.size())));
  // The levels overlap in the modes that they correct, so those in between get less weight.
  constexpr double weight = 0.5;
  for (double size = comm.sum(levels_[0].aggregates.size()); size > cheap_to_factorise;) {
    RowAggregates next(matrix);
    const double next_size = comm.sum(next.size());
    // No aggregate spans two ranks or two regions, so the levels may cease to shrink.
    if (next_size > 0.8 * size) break;
    size = next_size;
    const Vector entries = matrix.diagonal();
    matrix = next.coarse_matrix(comm, matrix);
    add_level(entries, weight, std::move(next));
  }
  factorised_ = std::make_unique<Factorised>(comm, matrix, levels_.back());
}

Multilevel::~Multilevel() = default;

void Multilevel::add_level(const Vector& diagonal, double weight, RowAggregates aggregates) {
  Vector inverse(diagonal.size());
  std::ranges::transform(diagonal, inverse.begin(),
                         [&](double entry) { return entry > 0 ? weight / entry : 1; });
  const Vector coarse(aggregates.size());
  levels_.push_back({std::move(inverse), std::move(aggregates), coarse, coarse});
}

void Multilevel::apply(std::span<const double> residual, std::span<double> y, std::size_t level) {
  auto& [inverse_diagonal, aggregates, coarse_residual, coarse_solution] = levels_[level];
  aggregates.sum(residual, coarse_residual);
  if (level + 1 < levels_.size()) {
    apply(coarse_residual, coarse_solution, level + 1);
  } else {
    check(KSPSolve(factorised_->solver, factorised_->residual, factorised_->solution));
  }
  for (std::size_t r = 0; r < y.size(); ++r) {
    const RowAggregates::Local own = aggregates.of(r);
    const double coarse = own != RowAggregates::none ? coarse_solution[own] : 0;
    y[r] = inverse_diagonal[r] * residual[r] + coarse;
  }
}

}  // namespace divfree
