#include "divfree/io/mesh/vtk_cell_types.hpp"

#include <map>

#include "divfree/base/error.hpp"
#include "divfree/geometry/cell_type.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"

namespace divfree {
namespace {

/// Names a cell type for a message. VTK 9.1's own names mix up the Lagrange cells.
std::string describe_type(int type) {
  const std::map<int, std::string_view> names{
      {VTK_TRIANGLE_STRIP, "triangle strip"},
      {VTK_CUBIC_LINE, "third-order line"},
      {VTK_LAGRANGE_CURVE, "Lagrange curve"},
      {VTK_LAGRANGE_TRIANGLE, "Lagrange triangle"},
      {VTK_LAGRANGE_QUADRILATERAL, "Lagrange quadrilateral"},
      {VTK_LAGRANGE_TETRAHEDRON, "Lagrange tetrahedron"},
      {VTK_LAGRANGE_HEXAHEDRON, "Lagrange hexahedron"},
      {VTK_LAGRANGE_WEDGE, "Lagrange wedge"}};
  const auto name = names.find(type);
  return name == names.end() ? std::to_string(type) : fmt::format("{} ({})", type, name->second);
}

}  // namespace

int plain_type(int type, Index nodes) {
  const auto either = [&](CellType linear, CellType quadratic) {
    for (const CellType plain : {linear, quadratic}) {
      if (std::ssize(shape_of(plain).nodes) == nodes) return static_cast<int>(plain);
    }
    return type;
  };
  using enum CellType;
  switch (type) {
    case VTK_PIXEL:
      return VTK_QUAD;
    case VTK_VOXEL:
      return VTK_HEXAHEDRON;
    case VTK_POLYGON:
      return either(triangle, quadrilateral);
    // DOLFINx writes Lagrange cells at every order.
    case VTK_LAGRANGE_CURVE:
      return nodes == 2 ? VTK_LINE : nodes == 3 ? VTK_QUADRATIC_EDGE : type;
    case VTK_LAGRANGE_TRIANGLE:
      return either(triangle, triangle6);
    case VTK_LAGRANGE_QUADRILATERAL:
      return either(quadrilateral, quadrilateral9);
    case VTK_LAGRANGE_TETRAHEDRON:
      return either(tetrahedron, tetrahedron10);
    // The node order of a second-order Lagrange hexahedron depends on the version of VTK that wrote
    // it, so only the first order is accepted.
    case VTK_LAGRANGE_HEXAHEDRON:
      return nodes == 8 ? VTK_HEXAHEDRON : type;
    case VTK_LAGRANGE_WEDGE:
      return nodes == 6 ? VTK_WEDGE : type;
    default:
      return type;
  }
}

int dimension_of(int type, Index nodes) {
  const auto require = [&](bool fits) {
    if (fits) return;
    refuse("a cell of type {} has {} nodes. Save the mesh again", type, nodes);
  };
  if (type == VTK_EMPTY_CELL || type == VTK_VERTEX || type == VTK_POLY_VERTEX) return 0;
  if (type == VTK_LINE || type == VTK_QUADRATIC_EDGE || type == VTK_POLY_LINE) {
    require(type == VTK_POLY_LINE ? nodes >= 2 : nodes == (type == VTK_LINE ? 2 : 3));
    return 1;
  }
  if (type == VTK_POLYGON) {
    require(nodes >= 3);
    return 2;
  }
  if (type == VTK_POLYHEDRON) refuse("a polyhedron has no faces. Save the mesh again");
  for (const CellShape& shape : cell_shapes()) {
    if (static_cast<int>(shape.type) != type) continue;
    require(std::ssize(shape.nodes) == nodes);
    return shape.dimension;
  }
  refuse_cells(fmt::format("{} with {} nodes", describe_type(type), nodes));
}

void refuse_cells(std::string_view kind) {
  refuse(
      "there are cells of type {}, which are not supported. Use triangles, quadrilaterals, "
      "tetrahedra, hexahedra, prisms or pyramids of first or second order, or polygons or "
      "polyhedra",
      kind);
}

}  // namespace divfree
