#pragma once

#include "divfree/operators/matrix_free_laplacian.hpp"
#include "divfree/operators/null_space.hpp"
#include "divfree/operators/weights_and_fixed_values.hpp"

namespace divfree {

/// The constraint of any Discretisation, in a medium of any density and weight:
///     D (ρ v) = g,  with the least change in the norm of W ρ ω.
class SparseConstraint final : public Constraint {
public:
  /// Collective.
  explicit SparseConstraint(Discretisation parts);

  /// Each is a scalar at the nodes or cells, or null for 1. A Projector that uses this constraint
  /// must then be refreshed. Collective.
  void set_medium(const Slab* density, const Slab* weight);
  /// Of a scalar at the nodes or cells, over each control volume. Collective.
  [[nodiscard]] Slab integrate(const Slab& scalar) const;

  /// Takes a scalar at the nodes or cells to each value's position. Collective.
  void spread(const Slab& scalar, Field& values) const { parts_.spread(scalar, values); }

  /// Makes NaN of the values that pass through.
  void blank(Field& v) const;
  /// ρ u, with NaN where it does not count.
  void mass_flux(const Field& u, Field& flux) const;
  /// Whether the value with this local number in a flat field counts.
  [[nodiscard]] bool is_active(Index value) const { return holds_.volumes()[value] > 0; }

  [[nodiscard]] std::vector<Shape> field_shapes() const override { return parts_.layout.shapes(); }
  [[nodiscard]] Field make_field() const override { return parts_.layout.make_field(); }
  [[nodiscard]] Slab make_balance() const override { return {comm(), parts_.balance_shape}; }
  void apply(const Field& u, Slab& balance) const override;
  void correct(const Slab& multiplier, Field& v, bool held_too) const override;
  void apply_laplacian(const Slab& multiplier, Slab& balance) const override;

  [[nodiscard]] bool holds_values() const override { return holds_.any(); }
  SolvabilityAdjustment impose(Field& v, const FixedValues& fixed, Source* source) const override;
  void clear_held(Field& v) const override { holds_.clear(v); }
  [[nodiscard]] const Spreading& spreading() const override { return parts_.spreading; }
  void temper(Field& spread, bool is_mass_flux) const override {
    holds_.temper(spread, is_mass_flux);
  }
  void find_null_space(const LinearSolve& solve, bool with_source) override;

  void weigh(Field& v, bool inverse) const override;
  [[nodiscard]] double norm(const Field& u, double scale) const override;
  [[nodiscard]] double distance(const Field& u, const Field& v, double scale) const override;
  [[nodiscard]] std::vector<double> component_scales(const Field& u) const override;
  [[nodiscard]] Peak relative_divergence(const Slab& balance,
                                         std::span<const double> component_scales) const override;
  [[nodiscard]] std::vector<SideFlux> fluxes(const Field& u) const override {
    return fluxes(u, std::nullopt);
  }
  [[nodiscard]] std::shared_ptr<const PointView> point_view() const override { return parts_.view; }

  [[nodiscard]] Method method() const override;
  [[nodiscard]] std::span<const AxisOperator> factors() const override;
  [[nodiscard]] std::span<const double> inverse_diagonal() const override {
    return inverse_diagonal_;
  }
  [[nodiscard]] SparseMatrix laplacian() const override;
  [[nodiscard]] std::optional<std::vector<double>> unassembled_diagonal() const override;

private:
  using Vector = std::vector<double>;

  [[nodiscard]] const Comm& comm() const { return parts_.layout.comm(); }
  /// D m and Dᵀ z.
  [[nodiscard]] Vector divergence(const Vector& m) const;
  [[nodiscard]] Vector transpose(std::span<const double> z) const;
  [[nodiscard]] std::vector<SideFlux> fluxes(const Field& u, std::optional<Index> region) const;
  void find_dead_rows(SparseRows divergence);

  // In sparse_solvability.cpp.
  [[nodiscard]] NullSpace constant_modes() const;
  void locate_outflows();
  void add_box_modes();
  [[nodiscard]] bool probe_modes(const LinearSolve& solve);
  [[nodiscard]] std::optional<Vector> distil_null_vector(const Vector& random,
                                                         const LinearSolve& solve) const;
  [[nodiscard]] double distance_from_null(const Vector& z) const;
  void update_response();
  void require_checkerboard(const Field& change, double explained_flux) const;
  void require_balance(const Field& v, const Vector& excess, const FixedValues& fixed,
                       const Source* source) const;

  Discretisation parts_;  ///< Less what the members below have taken over.
  WeightsAndFixedValues holds_;
  std::optional<SparseMatrix> divergence_;  ///< None if it is spectral.
  SparseMatrix outflows_;
  Vector alive_;         ///< 1 for the rows that a free value takes part in.
  Vector column_sizes_;  ///< The norm of each column of D, if null vectors are to be searched for.
  Vector inverse_diagonal_;
  mutable std::optional<SparseMatrix> laplacian_;  ///< Until it is asked for.
  std::optional<MatrixFreeLaplacian> factored_;
  std::optional<NullSpace> null_space_;
  bool is_probed_ = false;
  Vector outflow_regions_;
  Vector fixed_areas_;  ///< Of each region.
};

}  // namespace divfree
