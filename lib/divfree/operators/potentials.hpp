#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

/// A linear map between fields, as a sum of maps between their components.
/// Every function is collective.
struct FieldMap {
  /// Adds the image of one slab to another.
  using Add = std::function<void(const Slab& from, Slab& to)>;
  /// A map on a grid that applies one stencil along each axis. If there is a `fourier_axis`, the
  /// Fourier derivative along it follows, and then the stencils `last`.
  struct Factors {
    std::vector<Stencil> first;
    std::optional<int> fourier_axis = {};
    std::vector<Stencil> last = {};
  };
  /// The map from one component to another.
  struct Term {
    int from;
    int to;
    Add forward;
    Add transposed;
    /// The same map, for those who apply it themselves. The terms of a grid's curl have it.
    std::optional<Factors> factors = {};
  };

  std::vector<Shape> from_shapes, to_shapes;
  std::vector<Term> terms;

  [[nodiscard]] Field operator()(const Field& from) const;
  [[nodiscard]] Field transposed(const Field& to) const;
};

/// The derivatives of potentials that match a scheme, so that its divergence of this curl is zero.
///
/// The potential is the stream function ψ in 2-D, with u = (∂ψ/∂y, −∂ψ/∂x), and a vector A in 3-D.
/// It sits where the field does for the central and spectral schemes, and otherwise on the corners
/// of the cells. On a staggered grid, each component of A stands for the edge that starts at its
/// corner.
struct Potentials {
  FieldMap curl;
  /// Takes a scalar φ to −∇φ. For scheme staggered, φ is at the cell centres.
  FieldMap negative_gradient;
  /// Takes coefficients in a basis to a potential. With OnBoundary::zero, the basis spans the
  /// potentials whose tangential part is zero on the boundary.
  FieldMap expand;
  /// The volume that each value of a potential stands for.
  Field volumes;
  /// A polygon or a polyhedron has more nodes than its mean curl can determine. On such a mesh,
  /// this measures how far a potential is from linear in each cell, and a fit keeps that small too.
  std::optional<FieldMap> roughness;

  // Fitting a potential to a field means solving with (curl ∘ expand)ᵀ W (curl ∘ expand). Each of
  // the following is a preconditioner for that, with which CG finds the potential of least norm.

  /// A factor for each coefficient. It serves on any geometry.
  Field inverse_diagonal;
  /// For each component, the 1-D factors of the vector Laplacian. They serve only on a whole box.
  /// There are none on a mesh, or for scheme box in 3-D.
  std::vector<std::vector<AxisOperator>> laplacians;
};

/// Whether a potential's tangential part is held at zero on the boundary.
enum class OnBoundary { zero, free };

inline bool has_potential_on_corners(Scheme scheme) {
  return scheme == Scheme::staggered || scheme == Scheme::box;
}
/// The shape of a potential on a grid.
[[nodiscard]] Shape potential_shape(const Grid& grid, Scheme scheme);

/// The potentials of a grid. OnBoundary::free is allowed only in 2-D. Collective.
[[nodiscard]] Potentials make_potentials(const Domain& domain, Scheme scheme,
                                         OnBoundary boundary = OnBoundary::zero);
/// The potentials of a mesh, which sit on its nodes. The field must be on its cells. Collective.
[[nodiscard]] Potentials make_potentials(const Comm& comm, const MeshDomain& domain,
                                         const Shape& node_shape);

/// One derivative in a curl: component `to` of the field gets sign · ∂(component `from`)/∂(axis).
struct CurlTerm {
  int from, to, axis;
  double sign;
};
/// The terms of the curl. `directions` says which of x, y and z each axis is.
[[nodiscard]] std::vector<CurlTerm> curl_terms(const std::vector<int>& directions);

/// Multiplies each value by the factor at the same place.
void multiply(Field& values, const Field& factors);

}  // namespace divfree
