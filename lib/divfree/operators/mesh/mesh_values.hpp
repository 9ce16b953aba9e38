#pragma once

#include "divfree/geometry/seam_nodes.hpp"
#include "divfree/operators/discretisation.hpp"
#include "divfree/operators/mesh/mesh_nodes.hpp"

namespace divfree {

/// The values of a vector field on a mesh. Here a `value` is a held node or a held cell,
/// whichever the field sits on, and has one entry in each component.
class MeshValues {
public:
  /// The domain and the seam must outlive it. Collective.
  MeshValues(const MeshDomain& mesh_domain, const SeamNodes& seam);

  const MeshDomain& domain;
  const MeshNodes nodes;
  const FlatLayout layout;
  /// Takes what is found for the held values to the slabs of a field.
  const Route to_slabs;

  [[nodiscard]] int dimension() const { return domain.mesh.dimension; }
  /// Whether a side is fixed. Its index may be −1, as MeshNodes::leaving_side gives.
  [[nodiscard]] bool is_fixed(int side) const {
    return side >= 0 && domain.sides[side].kind == Side::fixed;
  }

  /// Adds the inner product of a value's vector with `weights` to a row. On a seam, the value is
  /// the mean of its copies.
  void add_vector(SparseRows& rows, Index value, const Point& weights) const;
  void add_component(SparseRows& rows, int c, Index value, double weight) const;
  /// Fills in the volumes, the roles, the held functionals and the seams of this rank's slab.
  void describe(Discretisation& out) const;

private:
  void add_functionals(Discretisation::Functionals& functionals, Index value,
                       const std::vector<Point>& directions, const Point& place) const;
  void hold_cells(Discretisation::Functionals& fixed_normals) const;
  void add_seam_means(Discretisation& out) const;

  const SeamNodes& seam_;
};

}  // namespace divfree
