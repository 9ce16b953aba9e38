#pragma once

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/operators/potentials.hpp"

namespace divfree {

/// One rank's rows of a least-squares problem for the stream function of a 2-D flow u:
///     `differences` x ≈ `fluxes` u,    ψ = `to_points` x.
/// Each row has been multiplied by the square root of its weight. A row that only fixes a free
/// constant has no entries in `fluxes`.
struct StreamEquations {
  Shape shape;      ///< The shape of x and of ψ.
  FlatLayout flow;  ///< The numbering of u.
  SparseRows differences, fluxes;
  SparseRows to_points;  ///< A row is empty where ψ has no value.

  void end_equation() {
    differences.end_row();
    fluxes.end_row();
  }
  void set_to_zero(Index unknown) {
    differences.add(unknown, 1);
    end_equation();
  }
};

/// The equations of a grid. Between neighbouring points, ψ differs by the flux across the line that
/// joins them. No line crosses the seam of a periodic axis, so ψ may jump there. Collective.
[[nodiscard]] StreamEquations stream_equations(const Domain& domain, Scheme scheme,
                                               const Slab* states);
/// The equations of a mesh. On each triangle the curl of ψ is the cell's value, and along each wall
/// ψ is constant.
[[nodiscard]] StreamEquations stream_equations(const Comm& comm, const MeshDomain& domain,
                                               const Shape& node_shape);

}  // namespace divfree
