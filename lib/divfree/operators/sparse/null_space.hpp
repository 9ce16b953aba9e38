#pragma once

#include <functional>
#include <vector>

#include "divfree/operators/regions.hpp"

namespace divfree {

/// The null vectors z of the Laplacian L. L λ = b has a solution only if zᵀ b = 0 for each of them.
///
/// Connected regions do not interact, so their null vectors are stored side by side in layers. A
/// layer is a vector over all the rows, and in each region it is one null vector or zero. Within a
/// region the layers are orthonormal under the volumes. Every function is collective.
class NullSpace {
public:
  using Vector = std::vector<double>;
  using Map = std::function<Vector(const Vector&)>;

  /// Starts with the constant of each closed region.
  NullSpace(Regions regions, Vector volumes);

  [[nodiscard]] const Regions& regions() const { return regions_; }
  [[nodiscard]] bool empty() const { return layers_.empty(); }

  /// Takes the known null vectors out of `vector`. Returns, for each region, the norm of what is
  /// left over the norm of `original`, from which the vector was derived.
  Vector remove_known(Vector& vector, const Vector& original) const;
  /// The largest of the shares that `remove_known` would return.
  [[nodiscard]] double new_share(Vector vector, const Vector& original) const;
  /// Adds what is new in a null vector, in the regions where its share is over `least_share`.
  /// Returns whether there was such a region.
  bool add(Vector vector, const Vector& original, double least_share);

  /// `response` takes a z to the change in b when the fixed values move by W⁻¹ Dᵀ z. Call this
  /// after the last `add`, and whenever the weights have changed.
  void set_response(const Map& response);
  /// The null vector z for which moving the fixed values by −W⁻¹ Dᵀ z makes b as nearly solvable as
  /// the fixed values can.
  [[nodiscard]] Vector cancelling_vector(const Vector& b) const;
  /// The part of b that makes it unsolvable, divided by the volumes.
  [[nodiscard]] Vector share_per_volume(const Vector& b) const;

private:
  [[nodiscard]] Vector times_volumes(Vector vector) const;

  Regions regions_;
  Vector volumes_;
  std::vector<Vector> layers_;
  /// With the layers as the columns of Z, each region has a pseudo-inverse of Zᵀ response(Z). Its
  /// entry (k, l) is at [k · layers + l][region].
  std::vector<Vector> inverse_response_;
};

}  // namespace divfree
