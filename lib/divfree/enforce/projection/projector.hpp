#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/scheme.hpp"
#include "divfree/operators/constraint.hpp"
#include "divfree/operators/correction_options.hpp"
#include "divfree/solve/poisson_solver.hpp"
#include "divfree/solve/spreader.hpp"

namespace divfree {

struct ProjectorOptions {
  /// The largest relative divergence that a result may have.
  double tolerance = 1e-10;
  /// Whether to keep λ, summed over the passes, for Projector::multiplier.
  bool keep_multiplier = false;
  PetscOptions petsc = PetscOptions::obeyed;
  /// Whether to do at once the set-up that the first projection with a source would otherwise do.
  bool expect_source = false;
};

/// What one projection measured and did.
struct Projection {
  /// The relative divergence of the input and of the result; see Divergence::relative_divergence.
  Peak before;
  Peak after;
  /// The largest magnitude of each component, in the input or the result. Both of the divergences
  /// are relative to these.
  std::vector<double> component_scales;
  SolvabilityAdjustment fixed;
  /// The number of linear solves, and their iterations in all.
  int passes = 0;
  int iterations = 0;
  /// The time from the input to the corrected field, and for the measurements that confirm it.
  double solve_seconds = 0;
  double check_seconds = 0;
};

/// Finds the field v nearest to u, in the norm of W, that has D v = g and the held values:
///     (D W⁻¹ Dᵀ) λ = D u − g,    v = u − W⁻¹ Dᵀ λ.
/// Where u differs from the held values, that mismatch is first spread inward if the constraint
/// says so. Afterwards D v − g is measured, and v is projected again while it is over the
/// tolerance. Every function that takes a field is collective.
class Projector {
public:
  /// Sets up once, for any number of fields. Collective.
  explicit Projector(std::shared_ptr<Constraint> constraint, const ProjectorOptions& options = {});
  /// The same for the GridConstraint of a whole box.
  Projector(const Domain& domain, Scheme scheme, const ProjectorOptions& options = {},
            const CorrectionOptions& correction = {});

  [[nodiscard]] const Constraint& constraint() const { return *constraint_; }
  [[nodiscard]] std::string solver_name() const { return solver_.name(); }

  /// Sets the solver up again, after the constraint's medium has changed. Collective.
  void refresh() { solver_.refresh(); }

  /// Writes the projection of u to v, which must be another field of the same shapes. Without a
  /// source, g is 0.
  /// @throws Error if u is not finite, a closed region has a net flux, or the solve fails.
  Projection project(const Field& u, Field& v, const FixedValues& fixed = {},
                     const Source* source = nullptr);

  /// The relative divergence of the last result after it has been changed, as by rounding to the
  /// type in which it is stored. This updates `balance_after`.
  Peak measure_again(const Field& v, std::span<const double> component_scales);

  /// Multiplies by the transpose of ∂v/∂u, in place. `values_given` says that the fixed values
  /// came from a field or a formula, and so did not depend on u.
  void apply_adjoint(Field& gradient, bool values_given = false);

  /// D u − g and D v − g for the last projection.
  [[nodiscard]] const Slab& balance_before() const { return before_; }
  [[nodiscard]] const Slab& balance_after() const { return after_; }
  /// λ for the last projection. It needs ProjectorOptions::keep_multiplier.
  [[nodiscard]] const Slab& multiplier() const { return multiplier_.value(); }

private:
  Projection project(const Field& u, Field& v, const FixedValues& fixed, const Source* source,
                     bool spreads);
  void require_shapes(const Field& field) const;
  void find_null_space(bool with_source);
  /// Solves for the λ of one pass, into `step_`, and returns the number of iterations.
  int solve(const Slab& balance, const Projection& so_far);

  std::shared_ptr<Constraint> constraint_;
  double tolerance_;
  PoissonSolver solver_;
  Spreader spreader_;
  Slab before_;
  Slab after_;
  Slab step_;
  std::optional<Slab> multiplier_;
  /// The source of the last projection, after it was adjusted to be solvable.
  std::optional<Source> source_;
};

}  // namespace divfree
