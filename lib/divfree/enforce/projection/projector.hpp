#pragma once

#include <memory>
#include <optional>

#include "divfree/operators/grid/schemes/scheme_operators.hpp"
#include "divfree/solve/poisson_solver.hpp"
#include "divfree/solve/spreader.hpp"

namespace divfree {

struct ProjectorOptions {
  /// The largest relative divergence that a result may have.
  double tolerance = 1e-10;
  /// Keep the sum of λ over the passes, for `multiplier`.
  bool keep_multiplier = false;
  PetscOptions petsc = PetscOptions::obeyed;
  /// Do now the set-up that the first source would otherwise ask for.
  bool expect_source = false;
};

/// What one projection measured and did.
struct Projection {
  /// Relative divergence, and the largest magnitude of each component that it is relative to.
  Peak before;
  Peak after;
  std::vector<double> component_scales;
  SolvabilityAdjustment fixed;
  int passes = 0;
  int iterations = 0;
  /// From input to corrected field, and for the measurements that then confirm it.
  double solve_seconds = 0;
  double check_seconds = 0;
};

/// Finds the field v nearest to u in the norm of W that has D v = g and keeps the held values:
///     (D W⁻¹ Dᵀ) λ = D u − g,    v = u − W⁻¹ Dᵀ λ.
/// Where u misses the held values, that mismatch is first spread inward, if the constraint says so.
/// D v − g is then measured, and v projected again while it is over the tolerance.
class Projector {
public:
  /// Sets up once, for any number of fields. Collective.
  explicit Projector(std::shared_ptr<Constraint> constraint, const ProjectorOptions& options = {});
  Projector(const Domain& domain, Scheme scheme, const ProjectorOptions& options = {},
            const CorrectionOptions& correction = {});

  [[nodiscard]] const Constraint& constraint() const { return *constraint_; }
  [[nodiscard]] std::string solver_name() const { return solver_.name(); }

  /// Sets the solver up again, after the constraint's medium has changed. Collective.
  void refresh() { solver_.refresh(); }

  /// v must be another field than u, of the same shapes. Without a source, g is 0. Collective.
  /// @throws Error if u is not finite, a closed region has a net flux, or the solve fails.
  Projection project(const Field& u, Field& v, const FixedValues& fixed = {},
                     const Source* source = nullptr);

  /// The relative divergence of a result that has since been rounded. Updates `balance_after`.
  Peak measure_again(const Field& v, std::span<const double> component_scales);

  /// Multiplies by the transpose of ∂v/∂u, in place. `values_given` says that the fixed values
  /// came from a field or a formula, and so did not depend on u. Collective.
  void apply_adjoint(Field& gradient, bool values_given = false);

  /// D u − g, D v − g and λ of the last projection.
  [[nodiscard]] const Slab& balance_before() const { return before_; }
  [[nodiscard]] const Slab& balance_after() const { return after_; }
  [[nodiscard]] const Slab& multiplier() const { return multiplier_.value(); }

private:
  Projection project(const Field& u, Field& v, const FixedValues& fixed, const Source* source,
                     bool spreads);
  void require_shapes(const Field& field) const;
  void find_null_space(bool with_source);
  int solve(const Slab& balance, const Projection& so_far);

  std::shared_ptr<Constraint> constraint_;
  double tolerance_;
  PoissonSolver solver_;
  Spreader spreader_;
  Slab before_;
  Slab after_;
  Slab step_;
  std::optional<Slab> multiplier_;
  std::optional<Source> source_;  ///< The last one, made solvable.
};

}  // namespace divfree
