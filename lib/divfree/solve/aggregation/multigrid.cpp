#include "divfree/solve/aggregation/multigrid.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include <Eigen/SparseCholesky>

#include "divfree/solve/aggregation/level_matrix.hpp"
#include "divfree/solve/sparse_methods.hpp"

namespace divfree {
namespace {

using petsc::check;
using Local = SymmetricRows::Local;
using Vector = std::vector<double>;

double dot(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

using Factor = Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>;

/// The matrix is all but singular, and the share of its diagonal that is added keeps rounding from
/// growing along the null vectors. Any other mode of so small a matrix lies far above that.
std::unique_ptr<Factor> factorise(const SymmetricRows& rows) {
  constexpr double shift = 1e-8;
  std::vector<Eigen::Triplet<double>> entries;
  for (Local i = 0; i < rows.size(); ++i) {
    entries.emplace_back(i, i, (1 + shift) * rows.diagonal[i]);
    for (Index k = rows.starts[i]; k < rows.starts[i + 1]; ++k)
      entries.emplace_back(rows.columns[k], i, rows.values[k]);
  }
  Eigen::SparseMatrix<double> lower(rows.size(), rows.size());
  lower.setFromTriplets(entries.begin(), entries.end());
  return std::make_unique<Factor>(lower);
}

/// One level of multigrid, which owns the coarser ones. Functions are collective.
class Level {
public:
  Level(LevelMatrix matrix, Vector amplitudes);

  [[nodiscard]] LevelMatrix& matrix() { return matrix_; }
  /// Sets x to roughly A⁻¹ b, by one cycle or two.
  void solve(std::span<const double> b, std::span<double> x, bool twice);

private:
  void cycle(std::span<const double> b, std::span<double> x);
  /// Does better than `cycle`, by two steps of CG with that as the preconditioner. Aggregates pass
  /// on smooth modes only roughly, and without this their errors would mount from level to level.
  void cycle_twice(std::span<const double> b, std::span<double> x);

  LevelMatrix matrix_;
  Vector amplitudes_;
  /// A level has at most one of these three: a factor, a copy of itself that needs no messages, or
  /// a coarser level.
  std::unique_ptr<Factor> factor_;
  std::unique_ptr<Level> whole_;
  std::unique_ptr<Level> coarser_;
  Aggregates aggregates_;
  bool cycles_coarser_twice_ = false;

  Vector residual_, coarse_b_, coarse_x_;              ///< Work space of `cycle`.
  Vector first_image_, rest_, second_, second_image_;  ///< Work space of `cycle_twice`.
};

Level::Level(LevelMatrix matrix, Vector amplitudes)
    : matrix_(std::move(matrix)),
      amplitudes_(std::move(amplitudes)),
      residual_(matrix_.rows().size()) {
  constexpr Index largest_factorised = 200;
  // Below this size, messages take longer than the work that they share.
  constexpr Index largest_copied = 4000;
  constexpr Index copied_per_rank = 50;
  const Comm& comm = matrix_.comm();
  const Index unknowns = matrix_.unknowns();
  if (comm.size() > 1 && unknowns <= std::max(largest_copied, copied_per_rank * comm.size())) {
    whole_ = std::make_unique<Level>(matrix_.whole(), comm.concatenate(amplitudes_));
    return;
  }
  if (unknowns <= largest_factorised) {
    factor_ = factorise(matrix_.rows());
    return;
  }
  LevelMatrix coarse = matrix_.coarser(amplitudes_, aggregates_);
  const double share = static_cast<double>(coarse.unknowns()) / static_cast<double>(unknowns);
  constexpr double stalled = 0.8;
  if (share == 0 || share > stalled) {
    // A large level is left to its smoother. If that is too slow, the caller turns to another
    // method.
    if (share > 0 && unknowns <= largest_copied) factor_ = factorise(matrix_.rows());
    return;
  }
  // The work of all levels together stays bounded only if each has under half of the unknowns.
  constexpr double under_half = 0.4;
  cycles_coarser_twice_ = share < under_half;
  coarser_ = std::make_unique<Level>(std::move(coarse), Vector(aggregates_.count, 1));
  coarse_b_.resize(aggregates_.count);
  coarse_x_.resize(aggregates_.count);
}

void Level::cycle(std::span<const double> b, std::span<double> x) {
  if (factor_) {
    Eigen::VectorXd::Map(x.data(), std::ssize(x)) =
        factor_->solve(Eigen::VectorXd::Map(b.data(), std::ssize(b)));
    return;
  }
  matrix_.smooth_from_zero(b, x, residual_);
  if (coarser_) {
    // The steps between aggregates make a smooth mode look stiffer than it is, so its correction
    // comes out too small. Any factor under 2 keeps the cycle convergent.
    constexpr double overcorrection = 1.3;
    const auto for_each_member = [&](const auto& visit) {
      for (std::size_t i = 0; i < x.size(); ++i) {
        if (aggregates_.of[i] != Aggregates::none) visit(i, aggregates_.of[i]);
      }
    };
    std::ranges::fill(coarse_b_, 0);
    for_each_member(
        [&](std::size_t i, Local group) { coarse_b_[group] += amplitudes_[i] * residual_[i]; });
    coarser_->solve(coarse_b_, coarse_x_, cycles_coarser_twice_);
    for_each_member([&](std::size_t i, Local group) {
      x[i] += overcorrection * amplitudes_[i] * coarse_x_[group];
    });
  }
  matrix_.smooth(b, x, residual_);
}

void Level::solve(std::span<const double> b, std::span<double> x, bool twice) {
  if (whole_) {
    const Vector whole_b = matrix_.comm().concatenate(b);
    Vector whole_x(whole_b.size());
    whole_->solve(whole_b, whole_x, twice);
    std::copy_n(whole_x.begin() + matrix_.own().begin, x.size(), x.begin());
  } else if (twice && !factor_) {
    cycle_twice(b, x);
  } else {
    cycle(b, x);
  }
}

void Level::cycle_twice(std::span<const double> b, std::span<double> x) {
  for (Vector* vector : {&first_image_, &rest_, &second_, &second_image_}) vector->resize(b.size());
  const std::span<double> first = x;
  cycle(b, first);
  matrix_.multiply(first, first_image_);
  std::array sums{dot(first, first_image_), dot(first, b)};
  matrix_.comm().sum_each(sums);
  const double first_energy = sums[0];
  if (!(first_energy > 0)) return;
  const double first_step = sums[1] / first_energy;
  for (std::size_t i = 0; i < b.size(); ++i) rest_[i] = b[i] - first_step * first_image_[i];

  cycle(rest_, second_);
  matrix_.multiply(second_, second_image_);
  std::array more{dot(second_, second_image_), dot(second_, first_image_), dot(second_, rest_)};
  matrix_.comm().sum_each(more);
  // The second direction is made conjugate to the first, by taking this much of that off it.
  const double overlap = more[1] / first_energy;
  const double second_energy = more[0] - overlap * more[1];
  const double second_step = second_energy > 0 ? more[2] / second_energy : 0;
  for (std::size_t i = 0; i < b.size(); ++i)
    x[i] = (first_step - second_step * overlap) * first[i] + second_step * second_[i];
}

/// Calls work(from, to) on the arrays of two vectors. An exception must not cross PETSc's C frames.
template <class Work>
PetscErrorCode on_arrays(Vec from, Vec to, const Work& work) noexcept {
  try {
    with_values(from, to, work);
    return 0;
  } catch (const std::bad_alloc&) {
    return PETSC_ERR_MEM;
  } catch (...) {
    return PETSC_ERR_LIB;
  }
}

// PETSc calls these. The matrix owns the finest level, and the preconditioner finds it there.

Level* finest_of(Mat matrix) {
  Level* finest = nullptr;
  MatShellGetContext(matrix, &finest);
  return finest;
}

PetscErrorCode multiply(Mat matrix, Vec x, Vec y) {
  return on_arrays(x, y,
                   [&](auto from, auto to) { finest_of(matrix)->matrix().multiply(from, to); });
}

PetscErrorCode precondition(PC pc, Vec b, Vec x) {
  Mat matrix = nullptr;
  PCGetOperators(pc, &matrix, nullptr);
  return on_arrays(b, x, [&](auto from, auto to) { finest_of(matrix)->solve(from, to, false); });
}

PetscErrorCode destroy(Mat matrix) {
  delete finest_of(matrix);
  return 0;
}

}  // namespace

void use_aggregation(KSP solver, SymmetricRows matrix, std::vector<double> amplitudes) {
  const Comm comm(PetscObjectComm(reinterpret_cast<PetscObject>(solver)));
  const PetscInt size = matrix.size();
  amplitudes.resize(size, 1);
  auto finest =
      std::make_unique<Level>(LevelMatrix(comm, std::move(matrix)), std::move(amplitudes));
  petsc::Matrix shell;
  check(MatCreateShell(comm.raw(), size, size, PETSC_DETERMINE, PETSC_DETERMINE, nullptr,
                       shell.receive()));
  check(MatShellSetOperation(shell, MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
  check(MatShellSetOperation(shell, MATOP_DESTROY, reinterpret_cast<void (*)()>(destroy)));
  check(MatShellSetContext(shell, finest.release()));
  check(KSPSetOperators(solver, shell, shell));
  // The cycle is not quite linear, which plain CG does not allow. One earlier direction suffices.
  check(KSPSetType(solver, KSPFCG));
  check(KSPFCGSetTruncationType(solver, KSP_FCD_TRUNC_TYPE_STANDARD));
  check(KSPFCGSetMmax(solver, 1));
  check(KSPFCGSetNprealloc(solver, 1));
  PC pc = nullptr;
  check(KSPGetPC(solver, &pc));
  check(PCSetType(pc, PCSHELL));
  check(PCShellSetName(pc, aggregation_name));
  check(PCShellSetApply(pc, precondition));
}

}  // namespace divfree
