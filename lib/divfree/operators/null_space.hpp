#pragma once

#include <functional>

#include "divfree/operators/regions.hpp"

namespace divfree {

/// The null vectors z of D W⁻¹ Dᵀ. A right-hand side b is solvable if zᵀb = 0 for each.
///
/// Regions do not interact, so one layer holds a null vector of each region, or zeros. In every
/// region the layers are orthonormal under the volumes. Functions are collective.
class NullSpace {
public:
  using Vector = std::vector<double>;
  using Map = std::function<Vector(const Vector&)>;

  /// Starts with the constant of each closed region.
  NullSpace(Regions regions, Vector volumes);

  [[nodiscard]] const Regions& regions() const { return regions_; }
  [[nodiscard]] bool empty() const { return layers_.empty(); }

  /// The size of what is new in a vector, over that of `original`, which it was distilled from, in
  /// the region where that is largest.
  [[nodiscard]] double new_share(Vector vector, const Vector& original) const;
  /// Leaves only what is new, and returns that share for each region.
  Vector remove_known(Vector& vector, const Vector& original) const;
  /// Adds what is new, in the regions where that is over `share`. Returns whether there were any.
  bool add(Vector vector, const Vector& original, double share);

  /// `response` gives the change in b when the fixed values move along W⁻¹ Dᵀ z.
  void set_response(const Map& response);
  /// The z for which that move takes as much of b's null share away as the fixed values can.
  [[nodiscard]] Vector answer(const Vector& b) const;
  /// The null share of b, as a multiple of the volumes.
  [[nodiscard]] Vector share_per_volume(const Vector& b) const;

private:
  [[nodiscard]] Vector weighted(Vector vector) const;

  Regions regions_;
  Vector volumes_;
  std::vector<Vector> layers_;
  /// Entry (k, l) of each region's pseudo-inverse of Zᵀ response(Z), at k · layers + l.
  std::vector<Vector> inverse_response_;
};

}  // namespace divfree
