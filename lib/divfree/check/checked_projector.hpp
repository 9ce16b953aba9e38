#pragma once

#include <memory>
#include <optional>
#include <string>

#include "divfree/check/reach.hpp"
#include "divfree/enforce/projection/projector.hpp"
#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// The divergence that is asked for, s − ∂ρ/∂t, at the nodes or cells.
struct WantedDivergence {
  Slab values;
  /// How far the rounding of the data may have moved a value.
  double uncertainty = 0;
  /// Whether it includes −∂ρ/∂t, so that a total which no field can match means that mass drifts.
  bool from_density = false;
};

/// A source as the divergence that is asked for. `precision` is the relative rounding of the type
/// that it was stored in. Collective.
[[nodiscard]] WantedDivergence divergence_of_source(const Geometry& geometry, Slab source,
                                                    double precision);

/// What one frame is projected with. Everything is borrowed.
struct ProjectionInput {
  const Field& field;
  FixedValues fixed;
  /// Null for a divergence of 0.
  const WantedDivergence* divergence = nullptr;
};

/// The projection on any geometry and in any medium, as the programs and Python run it. Unlike a
/// bare Projector, it refuses a domain where a divergence of zero would say nothing of some region.
/// Every function that takes a field or a slab is collective.
class CheckedProjector {
public:
  /// `has_medium` says whether a density, a weight or a source will be given. The geometry must
  /// still have its mesh, and is not kept. Collective.
  CheckedProjector(const Geometry& geometry, const CorrectionOptions& correction, bool has_medium,
                   const ProjectorOptions& options);

  [[nodiscard]] const Constraint& constraint() const { return *constraint_; }
  [[nodiscard]] const Reach& reach() const { return reach_; }

  /// Must come before any projection. Each slab is a scalar at the nodes or cells, or null for 1.
  /// The solver is set up by the first call, and again only if the medium has changed.
  /// @throws Error if the balances do not reach enough of the field.
  void prepare(const Slab* density, const Slab* weight);
  [[nodiscard]] Projector& projector() { return projector_.value(); }

  /// Sets `result`, which must be another field than the input's.
  /// @throws Error as a Projector does.
  Projection project(const ProjectionInput& input, Field& result);

private:
  std::shared_ptr<Constraint> constraint_;
  Reach reach_;
  ProjectorOptions options_;
  std::optional<Slab> density_, weight_;
  std::optional<Projector> projector_;
};

/// The start of the advice on a value that is not finite, such as "Repair it,". The caller appends
/// a last remedy of its own.
[[nodiscard]] std::string remedies_for_bad_value(const ResolvedGeometry& geometry);

}  // namespace divfree
