#pragma once

#include <memory>

#include "divfree/geometry/geometry_spec.hpp"
#include "divfree/geometry/resolved_geometry.hpp"

// Where potentials sit, and where their vector fields do. Nothing here reads values or
// communicates.

namespace divfree {

/// What a given array is to the vector field that is rebuilt from it.
enum class PotentialKind {
  curl,       ///< The field is its curl: it is ψ in 2-D, and A in 3-D.
  gradient,   ///< It is φ, and the field is −∇φ.
  vorticity,  ///< It is the vorticity of a 2-D flow, whose ψ is found first.
};

/// The kind that the user's two switches choose.
/// @throws Error if both are set.
[[nodiscard]] PotentialKind potential_kind(bool gradient, bool vorticity);

/// Beside a mask or a solid, only a staircase with one-sided ends has a curl that the divergence
/// annihilates. This chooses those two if there are obstacles, whatever a file has said.
/// @throws Error if the user asked for others.
void use_exact_curl(GeometrySpec& spec);

/// Turns the settings of a vector field into those by which its potential is read. They get an
/// exact curl, and a potential on the corners of the field's cells is read as values on nodes.
/// @throws Error if it sits there, and there are obstacles.
void adapt_to_potential(GeometrySpec& spec, PotentialKind kind);

/// The geometry of the field that is rebuilt from a potential, with the potential's sides and
/// obstacles. `asked` are the settings from before `adapt_to_potential`. On a mesh, the potential
/// is on the nodes and the field on the cells.
/// @throws Error if such a potential does not determine a field there.
[[nodiscard]] ResolvedGeometry rebuilt_geometry(const ResolvedGeometry& potential,
                                                PotentialKind kind, const GeometrySpec& asked);

/// The geometry of the parts of a Helmholtz split. It is the field's own, except that the parts
/// are on the cells of a mesh.
/// @throws Error if the field cannot be split there.
[[nodiscard]] ResolvedGeometry parts_geometry(const ResolvedGeometry& field);

/// The arrays that hold ψ or A.
struct PotentialArrays {
  int components = 1;
  /// The shape of each component, as the user gets it.
  Shape shape{};
  /// Set on a mesh that is one cell thick, where memory has one value for each column of nodes.
  std::shared_ptr<const NodeColumns> columns;
  /// Whether they are on the corners of the field's cells, rather than on the field's own points.
  bool is_on_corners = true;

  [[nodiscard]] Shape shape_in_memory() const { return columns ? columns->shape() : shape; }
};

/// The arrays of the potential whose curl is a field of this geometry.
[[nodiscard]] PotentialArrays potential_arrays(const ResolvedGeometry& field);

}  // namespace divfree
