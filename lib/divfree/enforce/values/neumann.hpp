#pragma once

#include <map>
#include <string>
#include <vector>

#include "divfree/base/open_expression.hpp"
#include "divfree/geometry/resolved_geometry.hpp"

// A Neumann condition prescribes the derivative along the outward normal. It means the same when it
// is enforced and when it is checked.

namespace divfree {

/// Whether the condition applies to a side of a grid or of a mesh. It applies to walls or, if there
/// are none, to every side that is neither periodic nor fixed. An axis of symmetry is no side.
[[nodiscard]] bool takes_neumann(const ResolvedGeometry& geometry, const Axis& axis, int end);
[[nodiscard]] bool takes_neumann(const ResolvedGeometry& geometry, const NamedSide& side);

/// `has_boundary` says whether boundary values are given as well.
/// @throws Error if the condition has no side, or one that cannot take it.
void require_neumann_sides(const ResolvedGeometry& geometry, bool has_boundary);

/// The prescribed derivatives, as expressions in x, y, z, t and the outward normal nx, ny, nz.
class NeumannValues {
public:
  /// `text` has one expression for each component, or one for all.
  /// @throws Error if it does not, or uses a name that has no value.
  NeumannValues(const std::string& text, const ResolvedGeometry& geometry, int components,
                const std::map<std::string, double>& parameters = {});

  [[nodiscard]] bool uses(const std::string& name) const;
  /// Components are in the user's order, and the two vectors in true x, y and z.
  /// @throws Error if the result is not finite.
  [[nodiscard]] double operator()(int component, const Point& place, const Point& normal,
                                  double time) const;

private:
  std::vector<OpenExpression> entries_;
};

}  // namespace divfree
