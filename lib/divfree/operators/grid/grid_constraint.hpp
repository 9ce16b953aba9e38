#pragma once

#include <memory>

#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/scheme.hpp"
#include "divfree/operators/constraint.hpp"
#include "divfree/operators/correction_options.hpp"

namespace divfree {

/// The constraint of a scheme on a whole box. D and W are tensor products of 1-D factors, so no
/// matrix is stored and the solve is direct. It takes no obstacles, medium or source.
class GridConstraint final : public Constraint {
public:
  /// Collective.
  /// @throws Error if the scheme has no meaning on this grid.
  GridConstraint(const Domain& domain, Scheme scheme, const CorrectionOptions& options = {});
  ~GridConstraint() override;

  [[nodiscard]] const Divergence& divergence() const override;
  [[nodiscard]] const WeightedNorm& norm() const override;
  [[nodiscard]] const HeldValues& held_values() const override;
  [[nodiscard]] HeldValues& held_values() override;
  [[nodiscard]] const Laplacian& laplacian() const override;
  [[nodiscard]] std::shared_ptr<const PointView> point_view() const override;
  void set_medium(const Slab* density, const Slab* weight) override;

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace divfree
