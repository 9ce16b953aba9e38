#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "divfree/check/checked_projector.hpp"
#include "divfree/check/comparison.hpp"
#include "divfree/check/independent_divergence.hpp"

namespace divfree {

/// How far from a reference the input is, the result is, and the reference's own projection is.
struct ReferenceErrors {
  FieldDifference before, after, reference_moved;
};

/// The net outflow through one side.
struct SideOutflow {
  std::string side;
  double before = 0;
  double after = 0;

  friend auto members_of(SideOutflow& o) { return std::tie(o.side, o.before, o.after); }
};

/// What is measured on one projected frame.
struct ProjectionFigures {
  /// The largest relative divergence by the enforced scheme, and where it is.
  Peak divergence_before, divergence_after;
  /// The same by a scheme that was not enforced.
  std::string independent_scheme;
  double independent_before = 0;
  double independent_after = 0;
  /// From the input to the result.
  FieldDifference change;
  /// Whether there is a wall at which shear is measured.
  bool has_walls = false;
  /// Whether the field is on a sphere, and was to have no divergence at all.
  bool may_be_wind = false;
  std::optional<ReferenceErrors> errors;
  std::vector<SideOutflow> outflows;
  Reach reach;
  SolvabilityAdjustment fixed;
  std::string solver;
  int passes = 0;
  int iterations = 0;

  friend auto members_of(ProjectionFigures& f) {
    return std::tie(f.divergence_before, f.divergence_after, f.independent_scheme,
                    f.independent_before, f.independent_after, f.change, f.has_walls, f.may_be_wind,
                    f.errors, f.outflows, f.reach, f.fixed, f.solver, f.passes, f.iterations);
  }
};

/// Projects frames, and measures what that does to them.
class ProjectionMeter {
public:
  /// Rounds a result to the values that the user gets. Returns false if that can change nothing.
  using Rounding = std::function<bool(Field& result)>;

  /// The projector must be this geometry's, and must outlive the meter. The geometry must still
  /// have its mesh, and is not kept. Collective.
  ProjectionMeter(const Geometry& geometry, CheckedProjector& projector);

  /// Sets `result`, and measures it as `round` leaves it. The `reference` may be null, and never
  /// changes the result. Afterwards the projector has the balances and λ of the input. Collective.
  [[nodiscard]] ProjectionFigures project(const ProjectionInput& input, const Field* reference,
                                          Field& result, const Rounding& round = nullptr);

  /// How long the last frame took from input to result. The rest of its time went on measuring.
  [[nodiscard]] double solve_seconds() const { return solve_seconds_; }

  /// How far the projection moves a reference, which shows how well that obeys the constraint.
  /// Fixed values with a net flux are balanced. `scratch` is overwritten. Collective.
  [[nodiscard]] FieldDifference move_reference(ProjectionInput reference, Field& scratch);

private:
  [[nodiscard]] double independent_divergence(const Field& u, const WantedDivergence* wanted,
                                              std::span<const double> component_scales);
  [[nodiscard]] std::vector<SideOutflow> outflows(const Field& before, const Field& after) const;

  CheckedProjector& projector_;
  double thickness_;
  bool is_on_sphere_;
  std::unique_ptr<IndependentDivergence> independent_;
  std::unique_ptr<FieldComparison> comparison_;
  double solve_seconds_ = 0;
};

}  // namespace divfree
