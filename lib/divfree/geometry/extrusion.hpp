#pragma once

#include <memory>
#include <optional>
#include <set>

#include "divfree/geometry/mesh.hpp"
#include "divfree/geometry/node_columns.hpp"

namespace divfree {

class Geometry;

/// The mesh, one cell thick, that a 2-D mesh was made from. Both meshes have their cells in the
/// same order.
struct Extrusion {
  Mesh given;
  std::shared_ptr<const NodeColumns> columns;
  /// The names by which the user may refer to the front and the back, which are not sides of the
  /// 2-D mesh.
  std::set<std::string> cap_names;
};

/// One layer of prisms with any number of sides, swept along x, y or z, is how OpenFOAM stores a
/// 2-D case. Returns the 2-D mesh of such a layer, and any other mesh as it is.
[[nodiscard]] Mesh flatten_if_one_cell_thick(Mesh mesh);

[[nodiscard]] bool is_one_cell_thick(const Mesh& mesh);

/// Moves values between the user's nodes and their columns, if the geometry is one cell thick.
/// Collective.
[[nodiscard]] std::optional<ColumnTransfer> make_column_transfer(const Geometry& geometry);

}  // namespace divfree
