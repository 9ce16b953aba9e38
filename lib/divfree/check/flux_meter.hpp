#pragma once

#include "divfree/operators/sparse_constraint.hpp"

namespace divfree {

/// Measures the divergence of a mass flux, and how much of it the spacing of the points explains.
/// Norms are of balances per unit volume, under the volumes. Every function is collective.
class FluxMeter {
public:
  /// `steps` are a grid's largest along each component, or a mesh's typical one. On a mesh,
  /// truncation is of first order.
  FluxMeter(Discretisation parts, std::vector<double> steps, bool is_mesh);

  [[nodiscard]] const SparseConstraint& constraint() const { return constraint_; }
  [[nodiscard]] const Slab& volumes() const { return volumes_; }

  /// Multiplies or divides each value by a scalar at the nodes or cells.
  [[nodiscard]] Field times(const Field& u, const Slab& scalar, bool divides = false) const;
  [[nodiscard]] Slab balance(const Field& flux) const;
  /// The net outflow. Walls have none, whatever is stored on them.
  [[nodiscard]] double outflow(const Field& flux) const;
  [[nodiscard]] double norm(const Slab& balance) const;

  struct Terms {
    double size = 0;        ///< The sum of the norms of ∂ₐmₐ.
    double truncation = 0;  ///< An estimate of the error in their sum.
    double closure = 0;     ///< The further error at the sides, which leaves the outflow alone.
    double rounding = 0;    ///< The error, if the flux's relative error were 1.
  };
  [[nodiscard]] Terms terms(const Field& flux) const;

  /// How many of its own length scales a density pattern is carried in unit time.
  [[nodiscard]] double transport_rate(const Slab& density, const Field& velocity,
                                      const Slab& flux_balance) const;

private:
  [[nodiscard]] Slab per_volume(const Slab& balance) const;

  Slab volumes_;
  SparseConstraint constraint_;
  std::vector<double> steps_;
  bool is_mesh_;
};

}  // namespace divfree
