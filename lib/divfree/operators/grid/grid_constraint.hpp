#pragma once

#include "divfree/operators/grid/grid_divergence.hpp"
#include "divfree/operators/grid/grid_point_view.hpp"
#include "divfree/operators/grid/grid_sides.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

/// A scheme on a whole box, where D and W are tensor products.
class GridConstraint final : public Constraint {
public:
  /// Collective.
  /// @throws Error if the scheme has no meaning on this grid.
  GridConstraint(const Domain& domain, Scheme scheme, const CorrectionOptions& options = {});

  [[nodiscard]] std::vector<Shape> field_shapes() const override {
    return divergence_.domain().grid().component_shapes();
  }
  [[nodiscard]] Field make_field() const override { return divergence_.domain().make_field(); }
  [[nodiscard]] Slab make_balance() const override { return divergence_.make_balance(); }
  void apply(const Field& u, Slab& balance) const override { divergence_.apply(u, balance); }
  [[nodiscard]] std::vector<double> apply_and_measure_scale(const Field& u,
                                                            Slab& balance) const override;
  void correct_copy(const Slab& multiplier, const Field& u, Field& v) const override;
  void correct(const Slab& multiplier, Field& v, bool held_too) const override {
    divergence_.correct(multiplier, v, held_too);
  }

  [[nodiscard]] bool holds_values() const override { return sides_.holds_values(); }
  SolvabilityAdjustment impose(Field& v, const FixedValues& fixed, Source* source) const override;
  void clear_held(Field& v) const override { sides_.clear_held(v); }
  [[nodiscard]] const Spreading& spreading() const override { return spreading_; }

  void weigh(Field& v, bool inverse) const override;
  [[nodiscard]] double norm(const Field& u, double scale) const override;
  [[nodiscard]] double distance(const Field& u, const Field& v, double scale) const override;
  [[nodiscard]] Peak relative_divergence(const Slab& balance,
                                         std::span<const double> component_scales) const override {
    return divergence_.relative_divergence(balance, component_scales);
  }
  [[nodiscard]] std::vector<double> component_scales(const Field& u) const override {
    return largest_magnitudes(u);
  }
  [[nodiscard]] std::vector<SideFlux> fluxes(const Field& u) const override {
    return sides_.fluxes(u);
  }
  [[nodiscard]] std::shared_ptr<const PointView> point_view() const override {
    return std::make_shared<GridPointView>(divergence_.domain().comm(), factors());
  }

  [[nodiscard]] Method method() const override { return Method::transforms; }
  [[nodiscard]] std::span<const AxisOperator> factors() const override {
    return divergence_.axes();
  }
  [[nodiscard]] SparseMatrix laplacian() const override;

private:
  struct Weights {
    std::vector<double> first;
    std::vector<double> plane;
  };
  /// ‖u − factor · v‖_W
  [[nodiscard]] double weighted_norm(const Field& u, double factor, const Field& v,
                                     double scale) const;

  GridDivergence divergence_;
  GridSides sides_;
  Spreading spreading_;
  std::vector<Weights> weights_;
};

}  // namespace divfree
