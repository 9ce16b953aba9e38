#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "divfree/operators/held_values.hpp"
#include "divfree/operators/sparse/null_space.hpp"
#include "divfree/operators/sparse/sparse_laplacian.hpp"

namespace divfree {

/// The held values of a Discretisation.
///
/// D v = g has a solution only if zᵀ (D v − g) = 0 for every null vector z of the Laplacian, since
/// no free value can change that sum. For a constant z this says that a closed region has no net
/// outflow. `impose` meets these conditions by the least change of the fixed values, and then
/// takes whatever those cannot absorb off the source.
class SparseHeldValues final : public HeldValues {
public:
  /// The other parts must outlive it.
  SparseHeldValues(Discretisation& from, const SparseNorm& norm,
                   const WeightsAndFixedValues& weights_and_fixed,
                   const SparseDivergence& divergence, const SparseLaplacian& laplacian);
  /// Call this after the other parts have taken a new medium. Collective.
  void follow_medium();

  [[nodiscard]] bool any() const override { return weights_and_fixed_.any(); }
  void find_null_space(const LinearSolve& solve, bool with_source) override;
  SolvabilityAdjustment impose(Field& v, const FixedValues& fixed, Source* source) const override;
  void clear(Field& v) const override;
  void blank_ignored(Field& v) const override;
  [[nodiscard]] const Spreading& spreading() const override { return spreading_; }
  void temper(Field& continuation, bool is_mass_flux) const override {
    norm_.temper(continuation, is_mass_flux);
  }

private:
  using Vector = std::vector<double>;

  /// Finds the regions, and the null vectors that follow from the structure.
  void find_known_null_vectors();
  /// Finds the region of each outflow, and the area of each region's fixed sides.
  void locate_outflows();
  /// D v − g
  [[nodiscard]] Vector excess(const Field& v, const Source* source) const;
  /// These two change the fixed values and the source, as the comment on the class describes. Each
  /// returns the largest magnitude of its change.
  double adjust_fixed_values(Field& v, const Vector& excess, const FixedValues& fixed,
                             const Vector& region_excesses) const;
  double adjust_source(const Field& v, Source& source, const Vector& given) const;

  void require_balance(const Field& v, const Vector& region_excesses, const FixedValues& fixed,
                       const Source* source) const;
  void require_checkerboard(const Field& change, double explained_flux) const;
  /// The place that comes first in (x, y, z) order, which names a region on any number of ranks.
  [[nodiscard]] Point first_place(Index region) const;

  const SparseNorm& norm_;
  const WeightsAndFixedValues& weights_and_fixed_;
  const SparseDivergence& divergence_;
  const SparseLaplacian& laplacian_;
  Spreading spreading_;
  bool has_obstacles_;
  Discretisation::NullVectors null_vectors_;
  /// The pairs of rows that share a face. They are freed once the regions are known.
  std::vector<std::pair<Index, Index>> neighbours_;

  std::optional<NullSpace> null_space_;
  bool has_searched_ = false;
  Vector outflow_regions_;
  Vector fixed_areas_;
};

}  // namespace divfree
