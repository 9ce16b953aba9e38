#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "divfree/operators/divergence.hpp"
#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/operators/sparse/weights_and_fixed_values.hpp"

namespace divfree {

/// The divergence of a Discretisation. Besides the functions on fields, it has ones on the flat
/// mass fluxes m of SparseNorm, for the other parts of the constraint. Functions are collective.
class SparseDivergence final : public Divergence {
public:
  using Vector = std::vector<double>;
  using Part = WeightsAndFixedValues::Part;

  /// The other parts must outlive it. It copies `from.divergence`, which the Laplacian needs too.
  SparseDivergence(Discretisation& from, const SparseNorm& norm,
                   const WeightsAndFixedValues& weights_and_fixed);

  void apply(const Field& u, Slab& balance) const override;
  void subtract_gradient(const Slab& multiplier, Field& v, GradientOn values) const override;
  [[nodiscard]] Slab integrate(const Slab& scalar) const override;
  [[nodiscard]] const Field& mass_flux(const Field& u, Field& storage) const override;
  [[nodiscard]] std::vector<double> component_scales(const Field& u) const override;
  [[nodiscard]] Peak relative_divergence(const Slab& balance,
                                         std::span<const double> scales) const override;
  [[nodiscard]] std::vector<SideFlux> side_fluxes(const Field& u) const override;
  [[nodiscard]] std::vector<Outlet> outlet_fluxes(const Field& u) const override;

  /// D m
  [[nodiscard]] Vector multiply(const Vector& m) const;
  /// One part of the mass flux W⁻¹ Dᵀ z.
  [[nodiscard]] Vector gradient(std::span<const double> z, Part part) const;
  /// D as a matrix. A spectral scheme has none.
  [[nodiscard]] const std::optional<SparseMatrix>& matrix() const { return matrix_; }
  /// Set if D joins the rows on a pole, which `matrix` does not.
  [[nodiscard]] const Poles* poles() const { return poles_.get(); }
  /// This rank's control volumes.
  [[nodiscard]] const std::vector<Discretisation::Row>& rows() const { return rows_; }
  /// The global numbers of this rank's control volumes.
  [[nodiscard]] Range own_rows() const { return FlatLayout(comm(), {balance_shape()}).own(); }
  /// The 1-D factors of Discretisation::box, or none if there is no such box.
  [[nodiscard]] std::span<const AxisOperator> box_axes() const;

  [[nodiscard]] const std::vector<NamedSide>& sides() const { return sides_; }
  /// This rank's pieces of the fluxes through the sides, and the matrix that takes m to them.
  [[nodiscard]] const std::vector<Discretisation::Outflow>& outflows() const { return outflows_; }
  [[nodiscard]] const SparseMatrix& outflow_matrix() const { return outflow_matrix_; }
  /// Sums one number for each of `outflows` over each side and over the ranks.
  [[nodiscard]] std::vector<SideFlux> sum_by_side(const Vector& pieces) const;

private:
  /// Makes the values on each pole one vector.
  [[nodiscard]] Vector joined(Vector m) const;
  /// Dᵀ z
  [[nodiscard]] Vector multiply_transposed(std::span<const double> z) const;

  const SparseNorm& norm_;
  const WeightsAndFixedValues& weights_and_fixed_;
  std::shared_ptr<const GridDivergence> box_;
  std::shared_ptr<const Poles> poles_;
  std::optional<SparseMatrix> matrix_;
  std::vector<Discretisation::Row> rows_;
  decltype(Discretisation::integrate) integrate_;
  std::vector<NamedSide> sides_;
  std::vector<Outlet> outlets_;
  std::optional<int> remaining_side_;
  std::vector<Discretisation::Outflow> outflows_;
  SparseMatrix outflow_matrix_;
};

}  // namespace divfree
