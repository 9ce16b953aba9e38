#pragma once

#include <functional>
#include <span>
#include <vector>

#include "divfree/arrays/field.hpp"
#include "divfree/arrays/symmetric_rows.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

class MatrixFreeLaplacian;

/// Tells an iterative method by what factor its residual is still too large. Collective.
using SolveGoal = std::function<double(const Slab& residual)>;
/// Solves L x = b until the goal is met. Collective.
using LinearSolve = std::function<void(const Slab& b, Slab& x, const SolveGoal& goal)>;

/// The facts about a Laplacian from which a solver chooses its method.
struct LaplacianStructure {
  /// The 1-D factors of the same scheme on the whole box, without obstacles or a medium. It is
  /// empty if no such box is near enough to the problem to be of use.
  std::span<const AxisOperator> box_axes;
  /// Whether the Laplacian is exactly that of `box_axes`.
  bool is_box = false;
  /// The ratio of the largest to the smallest ρ / ω, the density over the user's weight.
  double contrast = 1;
  /// The dimension of the mesh, or 0 on a grid.
  int mesh_dimension = 0;
  /// Whether the assembled matrix is only near to L, and so can only precondition it.
  bool has_inexact_matrix = false;
  /// Set if multigrid by aggregation suits L. For each of this rank's rows, it has the size there
  /// of L's smoothest modes, relative to their size a few rows away.
  const std::vector<double>* smooth_amplitudes = nullptr;
};

/// L = D W⁻¹ Dᵀ, where W⁻¹ is restricted to changes that leave the held values alone.
/// It is symmetric and positive semi-definite. Every function is collective.
class Laplacian {
public:
  Laplacian() = default;
  Laplacian(const Laplacian&) = delete;
  Laplacian& operator=(const Laplacian&) = delete;
  virtual ~Laplacian() = default;

  [[nodiscard]] virtual LaplacianStructure structure() const = 0;
  /// A vector of zeros that L can multiply.
  [[nodiscard]] virtual Slab make_vector() const = 0;
  /// Sets product = L x. The two may be the same slab.
  virtual void apply(const Slab& x, Slab& product) const = 0;

  /// L as a matrix. A row that is empty in L may have 1 on the diagonal.
  /// @throws Error if the scheme has no sparse matrix.
  [[nodiscard]] virtual SparseMatrix assemble() const = 0;
  /// The form of L that is faster than its matrix, or null if it has none.
  [[nodiscard]] virtual const MatrixFreeLaplacian* matrix_free() const { return nullptr; }
  /// The diagonal of that form, with 0 for empty rows.
  [[nodiscard]] virtual std::vector<double> matrix_free_diagonal() const { return {}; }
  /// Roughly 1 / diag L, if the box's Laplacian has null vectors that L may lack, and otherwise
  /// empty. Adding this to the box's solver gives a preconditioner that reaches every mode.
  [[nodiscard]] virtual std::span<const double> inverse_diagonal() const = 0;
  /// L in the form that multigrid by aggregation takes.
  [[nodiscard]] virtual SymmetricRows symmetric_rows() const;
};

/// @throws Error if an axis is spectral, so that the Laplacian has no sparse matrix.
void require_sparse_matrix(std::span<const AxisOperator> axes);

}  // namespace divfree
