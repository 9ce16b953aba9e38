#pragma once

#include <functional>

#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

/// A linear map between fields, as a sum of maps between their components. All is collective.
struct FieldMap {
  /// Adds the image of one slab to another.
  using Add = std::function<void(const Slab& from, Slab& to)>;
  struct Term {
    int from;
    int to;
    Add forward;
    Add transposed;
  };

  std::vector<Shape> from_shapes, to_shapes;
  std::vector<Term> terms;

  [[nodiscard]] Field operator()(const Field& from) const;
  [[nodiscard]] Field transposed(const Field& to) const;
};

/// The derivatives of potentials that go with a scheme: its divergence of this curl is zero.
///
/// A potential is ψ in 2-D, with u = (∂ψ/∂y, −∂ψ/∂x), and A in 3-D. It sits where the field does
/// for central and spectral schemes, and otherwise on the corners of the cells. On a staggered
/// grid, each component of A stands for the edge that starts at its corner.
struct Potentials {
  FieldMap curl;
  /// −∇φ. For `staggered`, φ is at the cell centres.
  FieldMap negative_gradient;
  /// From coefficients to the potentials whose tangential part is zero on the boundary, unless
  /// that is left free.
  FieldMap expand;
  /// The volume that each value of a potential stands for.
  Field volumes;
  // Two preconditioners for (curl ∘ expand)ᵀ W (curl ∘ expand), which both lead to the potential of
  // least norm: the second on a whole box alone.
  Field inverse_diagonal;
  /// For each component, the factors of the vector Laplacian. None on a mesh.
  std::vector<std::vector<AxisOperator>> laplacians;
};

enum class OnBoundary { zero, free };

inline bool has_potential_on_corners(Scheme scheme) {
  return scheme == Scheme::staggered || scheme == Scheme::box;
}
/// The shape of a potential on a grid.
[[nodiscard]] Shape potential_shape(const Grid& grid, Scheme scheme);

/// Collective. The mesh must have its field on the cells; the potential is on its nodes.
/// Only a stream function may be free.
[[nodiscard]] Potentials make_potentials(const Domain& domain, Scheme scheme,
                                         OnBoundary boundary = OnBoundary::zero);
[[nodiscard]] Potentials make_potentials(const Comm& comm, const MeshDomain& domain,
                                         const Shape& node_shape);

/// One derivative in a curl: component `to` of the field gets sign · ∂(component `from`)/∂(axis).
struct CurlTerm {
  int from, to, axis;
  double sign;
};
/// `directions` says which of x, y and z each axis is.
[[nodiscard]] std::vector<CurlTerm> curl_terms(const std::vector<int>& directions);

/// Multiplies each value by its counterpart.
void multiply(Field& values, const Field& factors);

}  // namespace divfree
