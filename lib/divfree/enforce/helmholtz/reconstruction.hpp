#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "divfree/enforce/helmholtz/curl_fit.hpp"
#include "divfree/enforce/helmholtz/potential_geometry.hpp"
#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// Rebuilds a vector field from a potential or a vorticity.
///
/// A derivative cannot hold values on a side, so it is taken as if every closed side were open. The
/// field obeys a wall only where the potential is constant along it. Every function that takes or
/// makes a field is collective.
class Reconstruction {
public:
  /// `potential` must outlive this, and `field` is its `rebuilt_geometry`. Collective.
  Reconstruction(const Geometry& potential, PotentialKind kind, const ResolvedGeometry& field);
  Reconstruction(const Reconstruction&) = delete;
  Reconstruction& operator=(const Reconstruction&) = delete;

  [[nodiscard]] PotentialKind kind() const { return kind_; }
  [[nodiscard]] const Geometry& potential_geometry() const { return potential_; }
  /// Where the field lies, with its sides as they were given, but without obstacles.
  [[nodiscard]] const Geometry& field_geometry() const { return field_; }
  /// The constraint of the field with its closed sides open, which annihilates the curl. It is made
  /// by the first call, which is collective and must come before `release_mesh`.
  [[nodiscard]] const Constraint& open_constraint();
  /// Frees its meshes, once nothing more is to be made from `field_geometry`.
  void release_mesh();

  /// The curl or the gradient, as it is where there are no obstacles.
  [[nodiscard]] const FieldMap& map() const;
  [[nodiscard]] const std::vector<Shape>& potential_shapes() const { return map().from_shapes; }
  /// Whether a value of the potential, by its number on this rank, counts and so must be finite.
  [[nodiscard]] bool uses(Index value) const;

  /// The field. It is NaN outside the fluid, and across a part that is one point thick.
  /// @throws Error if the ψ of a vorticity does not converge.
  [[nodiscard]] Field operator()(Field potential) const;
  /// Multiplies by the transpose of a curl or a gradient.
  /// @throws Error for a vorticity, and beside obstacles.
  [[nodiscard]] Field transposed(const Field& gradient) const;

  /// No periodic flow has a mean vorticity, so a periodic box leaves it out. Returns the size of
  /// that mean over the mean magnitude, and 0 if the input is no vorticity on such a box.
  [[nodiscard]] double mean_vorticity(const Field& potential) const;

private:
  [[nodiscard]] const Geometry& open_geometry() const { return opened_ ? *opened_ : field_; }
  void fill_unused(Field& values, double fill) const;

  const Geometry& potential_;
  PotentialKind kind_;
  Index local_points_;  ///< The number of this rank's values in one component of the potential.
  Geometry field_;
  std::optional<Geometry> opened_;  ///< Only if a side is closed.
  Potentials potentials_;
  std::shared_ptr<Constraint> open_constraint_;
  std::optional<CurlFit> vorticity_fit_;
};

/// The float64 values for each point that a reconstruction and its measures keep.
[[nodiscard]] double reconstruction_values_per_point(const ResolvedGeometry& field);

}  // namespace divfree
