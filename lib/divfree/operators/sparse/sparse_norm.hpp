#pragma once

#include <vector>

#include "divfree/operators/sparse/seams.hpp"
#include "divfree/operators/weighted_norm.hpp"

namespace divfree {

/// The weights of a Discretisation, in a medium of density ρ and with the user's weight ω.
///
/// The velocity u has the weights W ρ ω. The other parts work on the mass flux m = ρ u, as a flat
/// vector of this rank's values with 0 for those that are not active. In terms of m the divergence
/// does not depend on the medium, and the weights are W ω / ρ.
class SparseNorm final : public WeightedNorm {
public:
  using Vector = std::vector<double>;

  /// The seams must outlive it. Collective.
  SparseNorm(Discretisation& from, const Seams& seams);

  /// Each has an entry for every value, or is empty for 1. Collective.
  /// @throws Error unless both are positive and finite at the active values.
  void set_medium(Vector density, Vector weight);

  [[nodiscard]] bool is_active(Index number) const override { return plain_weights_[number] > 0; }
  [[nodiscard]] bool all_active() const override { return all_active_; }
  void multiply_by_weights(Field& v) const override;
  void divide_by_weights(Field& v) const override;

  /// The number of this rank's values.
  [[nodiscard]] Index size() const { return std::ssize(plain_weights_); }
  /// W, which leaves the medium out.
  [[nodiscard]] const Vector& plain_weights() const { return plain_weights_; }
  /// The inverse ρ / (W ω) of the weights of m, with 0 for values that are not active.
  [[nodiscard]] const Vector& inverse_weights() const { return inverse_weights_; }
  /// The ratio of the largest to the smallest ρ / ω.
  [[nodiscard]] double contrast() const { return contrast_; }

  [[nodiscard]] Vector mass_flux(const Field& u) const;
  /// Sets v −= m / ρ.
  void subtract_mass_flux(const Vector& m, Field& v) const;
  /// See HeldValues::temper.
  void temper(Field& continuation, bool is_mass_flux) const;

private:
  [[nodiscard]] double measure(const Field& u, double factor, const Field& v,
                               double scale) const override;
  /// Gives the density or the weight an entry for every value, and checks it.
  void complete(Vector& values, const char* name) const;

  Comm comm_;
  const Seams& seams_;
  Vector plain_weights_;
  bool all_active_;

  Vector density_;
  Vector weights_;  ///< W ρ ω
  Vector inverse_weights_;
  double contrast_ = 1;
  double largest_density_ = 1;
  double typical_user_weight_ = 1;  ///< The geometric mean of ω.
  /// The harmonic mean of W, which is near its size away from walls.
  double interior_weight_ = 1;
};

}  // namespace divfree
