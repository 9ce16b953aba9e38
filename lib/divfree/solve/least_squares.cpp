#include "divfree/solve/least_squares.hpp"

#include "divfree/solve/sparse_methods.hpp"

namespace divfree {

using petsc::check;

struct LeastSquares::Factor {
  petsc::Solver solver;
  petsc::Vector right_side, solution;
};

LeastSquares::LeastSquares(SparseMatrix matrix)
    : matrix_(std::move(matrix)), factor_(std::make_shared<Factor>()) {
  const petsc::QuietErrors quiet;
  petsc::Matrix normal;
  check(MatTransposeMatMult(matrix_.petsc(), matrix_.petsc(), MAT_INITIAL_MATRIX, PETSC_DEFAULT,
                            normal.receive()));
  check(MatProductClear(normal));
  check(MatCreateVecs(normal, factor_->solution.receive(), factor_->right_side.receive()));
  petsc::Solver& solver = factor_->solver;
  check(
      KSPCreate(PetscObjectComm(reinterpret_cast<PetscObject>(matrix_.petsc())), solver.receive()));
  check(KSPSetOperators(solver, normal, normal));
  check(KSPSetType(solver, KSPPREONLY));
  PC pc = nullptr;
  check(KSPGetPC(solver, &pc));
  set_preconditioner(pc, Method::factorisation);
  const DefaultOptions defaults(solver);
  set_up_solver(solver);
  check(KSPSetErrorIfNotConverged(solver, PETSC_TRUE));
}

std::vector<double> LeastSquares::solve(std::vector<double>& b) const {
  const petsc::QuietErrors quiet;
  std::vector<double> x;
  // AᵀA squares the condition number. A second pass, on the residual, wins the digits back.
  for (int pass = 0; pass < 2; ++pass) {
    const std::vector<double> right_side = matrix_.transposed_times(b);
    std::vector<double> step(right_side.size());
    check(VecPlaceArray(factor_->right_side, right_side.data()));
    check(VecPlaceArray(factor_->solution, step.data()));
    const PetscErrorCode status = KSPSolve(factor_->solver, factor_->right_side, factor_->solution);
    check(VecResetArray(factor_->right_side));
    check(VecResetArray(factor_->solution));
    check(status);
    x.resize(step.size());
    std::ranges::transform(x, step, x.begin(), std::plus());
    std::ranges::transform(b, matrix_ * step, b.begin(), std::minus());
  }
  return x;
}

}  // namespace divfree
