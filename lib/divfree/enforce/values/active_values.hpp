#pragma once

#include "divfree/geometry/geometry.hpp"

// A mask, a solid or a mesh says which nodes or cells count. These functions carry that to a
// field's own values, which may sit on faces. All are collective.

namespace divfree {

/// Returns a field that is NaN where a value does not count, and otherwise 0. A face does not count
/// if either of its cells does not.
[[nodiscard]] Field inactive_marks(const Geometry& geometry, int components);

/// Carries such marks from the cells of a staggered grid to the faces of one component.
[[nodiscard]] Slab marks_on_faces(const Grid& grid, int component, const Slab& at_cells);

/// Sets a field to NaN wherever `marks` is.
void blank(Field& field, const Field& marks);

/// Sets `result` to a component at the nodes or cells. A cell takes the mean of its two faces along
/// the component's axis, or of the one that is stored.
void component_at_points(const ResolvedGeometry& geometry, int component, const Slab& values,
                         Slab& result);

}  // namespace divfree
