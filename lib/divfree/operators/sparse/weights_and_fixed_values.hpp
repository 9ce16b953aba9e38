#pragma once

#include <optional>
#include <vector>

#include "divfree/arrays/symmetric_rows.hpp"
#include "divfree/operators/fixed_values.hpp"
#include "divfree/operators/sparse/sparse_norm.hpp"

namespace divfree {

/// The linear algebra that joins the norm to the held values.
///
/// Some held quantities are combinations of values, such as the velocity normal to a slanted wall.
/// Setting one, or keeping it while the rest changes, is done by the change of least norm, and so
/// depends on the weights. Vectors are mass fluxes, as in SparseNorm. Functions are collective.
class WeightsAndFixedValues {
public:
  using Vector = std::vector<double>;
  using Role = Discretisation::Role;

  /// Which values a change may move.
  enum class Part {
    all,
    free,   ///< Those that are not held.
    fixed,  ///< Those that fixed sides hold.
  };

  /// The seams and the norm must outlive it.
  WeightsAndFixedValues(Discretisation& from, const Seams& seams, const SparseNorm& norm);
  /// Call this after the norm's medium has changed.
  void follow_medium();

  /// Whether any value is held at all, and whether any is held by a fixed side.
  [[nodiscard]] bool any() const { return any_; }
  [[nodiscard]] bool any_fixed() const { return any_fixed_; }
  [[nodiscard]] Role role(Index number) const { return roles_[number]; }

  /// Multiplies by the inverse weights, and keeps one part of the resulting change.
  [[nodiscard]] Vector apply_inverse_weights(Vector vector, Part part) const;
  /// The inverse weights, with 0 for each value that is held by itself. For values that are in no
  /// held combination, multiplying by these is `apply_inverse_weights` for Part::free.
  [[nodiscard]] Vector free_inverse_weights() const;
  /// The matrix D C Dᵀ, where C is `apply_inverse_weights` for Part::free.
  [[nodiscard]] SparseMatrix assemble_laplacian(const SparseMatrix& divergence) const;
  /// That matrix is the `weighted_square` of D with `free_inverse_weights`, plus these terms.
  [[nodiscard]] std::vector<SymmetricRows> held_terms(const SparseMatrix& divergence,
                                                      const Vector& keeps_row) const;

  /// Gives v its held values, whether or not a divergence-free field can have them.
  void impose(Field& v, const FixedValues& fixed) const;

private:
  struct Functionals {
    Functionals(const FlatLayout& layout, const Discretisation::Functionals& given);
    std::optional<SparseMatrix> matrix;  ///< There is none if no rank has a row.
    std::vector<Point> places;
    /// 1 / (f W⁻¹ fᵀ) for each row f.
    Vector inverse_gains;
  };

  /// The change of least norm that raises the functionals by the given amounts.
  [[nodiscard]] Vector least_change(const Functionals& functionals, Vector amounts) const;
  void write_fixed_values(Field& v, const FixedValues& fixed) const;
  /// The values that `fixed_normals_` must take.
  [[nodiscard]] Vector fixed_normal_targets(const FixedValues& fixed) const;

  FlatLayout layout_;
  const Seams& seams_;
  const SparseNorm& norm_;
  std::vector<Role> roles_;
  std::vector<Point> fixed_places_;
  Functionals wall_normals_;
  Functionals fixed_normals_;
  bool any_fixed_;
  bool any_;
};

}  // namespace divfree
