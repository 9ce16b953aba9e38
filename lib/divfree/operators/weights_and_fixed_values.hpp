#pragma once

#include "divfree/operators/discretisation.hpp"

namespace divfree {

/// The weights and the held values of a Discretisation, in a medium.
///
/// It works on the mass flux m = ρ u, as a flat vector with 0 for values that do not count. In m
/// the divergence is the plain one, and the weights are W ω / ρ. Functions are collective.
class WeightsAndFixedValues {
public:
  using Vector = std::vector<double>;
  using Role = Discretisation::Role;

  /// Takes what it needs out of `parts`.
  explicit WeightsAndFixedValues(Discretisation& parts);

  /// Each has an entry for every value, or is empty for 1.
  /// @throws Error unless both are positive and finite where values count.
  void set_medium(Vector density, Vector weight);
  /// The ratio of the largest to the smallest ρ / ω.
  [[nodiscard]] double contrast() const { return contrast_; }

  [[nodiscard]] bool any() const { return any_; }
  [[nodiscard]] bool any_fixed() const { return any_fixed_; }
  [[nodiscard]] const std::vector<Role>& roles() const { return roles_; }
  /// W, and W ρ ω, which is the weight of the velocity.
  [[nodiscard]] const Vector& volumes() const { return volumes_; }
  [[nodiscard]] const Vector& weights() const { return weights_; }

  [[nodiscard]] Vector mass_flux(const Field& u) const;
  /// As in Constraint.
  void temper(Field& spread, bool is_mass_flux) const;
  /// v −= m / ρ
  void subtract(const Vector& m, Field& v) const;

  enum class Part { all, free, fixed };
  /// Applies the inverse weights, and keeps the part that may change in that way.
  [[nodiscard]] Vector apply_inverse_weights(Vector force, Part part) const;
  /// The free compliance of the values that no functional involves.
  [[nodiscard]] Vector free_inverse_weights() const;
  /// D C Dᵀ, where C is the free compliance.
  [[nodiscard]] SparseMatrix assemble_laplacian(const SparseMatrix& divergence) const;

  void impose(Field& v, const FixedValues& fixed) const;
  void clear(Field& v) const;

private:
  struct Functionals {
    Functionals(const FlatLayout& layout, const Discretisation::Functionals& parts);
    std::optional<SparseMatrix> matrix;  ///< None if no rank has any.
    std::vector<Point> places;
    Vector inverse_gains;
  };
  /// The least change of m that raises the functionals by the given amounts.
  [[nodiscard]] Vector lift(const Functionals& functionals, Vector amounts) const;
  void remove(const Functionals& functionals, Field& v) const;
  void join_seams(Vector& values) const;
  void prescribe(Field& v, const FixedValues& fixed) const;
  [[nodiscard]] Vector held_targets(const FixedValues& fixed) const;

  FlatLayout layout_;
  Vector volumes_;
  std::vector<Role> roles_;
  std::vector<Point> fixed_places_;
  Functionals walls_;
  Functionals held_;
  Functionals seams_;
  std::vector<Index> seam_values_;
  bool any_fixed_;
  bool any_;

  Vector density_;
  Vector weights_;
  Vector inverse_;  ///< ρ / (W ω)
  double contrast_ = 1;
  double largest_density_ = 1;
  double typical_weight_ = 1;  ///< The geometric mean of ω.
  /// The harmonic mean of `volumes_`, which is near their size away from walls.
  double core_volume_ = 1;
};

}  // namespace divfree
