#include "divfree/io/mesh/gmsh_element.hpp"

#include <map>
#include <numeric>

#include "divfree/base/error.hpp"
#include "divfree/geometry/cell_type.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"
#include "divfree/io/mesh/vtk_cell_types.hpp"

namespace divfree {
namespace {

/// Gmsh and VTK agree on the order of the first `shared` nodes. `rest` gives Gmsh's indices of the
/// others.
GmshElement element(int vtk_type, int shared, const std::vector<int>& rest = {}) {
  std::vector<int> order(shared);
  std::iota(order.begin(), order.end(), 0);
  order.insert(order.end(), rest.begin(), rest.end());
  return {vtk_type, dimension_of(vtk_type, std::ssize(order)), order};
}

[[noreturn]] void refuse_type(Index type) {
  const std::map<Index, std::string_view> names{{20, "third-order triangle"},
                                                {21, "third-order triangle"},
                                                {26, "third-order line"},
                                                {27, "fourth-order line"},
                                                {28, "fifth-order line"},
                                                {29, "third-order tetrahedron"},
                                                {34, "polygon"},
                                                {35, "polyhedron"},
                                                {36, "third-order quadrilateral"},
                                                {39, "third-order quadrilateral"},
                                                {90, "third-order prism"},
                                                {92, "third-order hexahedron"},
                                                {118, "third-order pyramid"}};
  const auto name = names.find(type);
  refuse_cells(fmt::format("{} ({})", type,
                           name == names.end() ? "of high order, or unknown" : name->second));
}

}  // namespace

const GmshElement& gmsh_element(Index type) {
  static const std::map<Index, GmshElement> elements{
      {1, element(VTK_LINE, 2)},
      {2, element(VTK_TRIANGLE, 3)},
      {3, element(VTK_QUAD, 4)},
      {4, element(VTK_TETRA, 4)},
      {5, element(VTK_HEXAHEDRON, 8)},
      {6, element(VTK_WEDGE, 6)},
      {7, element(VTK_PYRAMID, 5)},
      {8, element(VTK_QUADRATIC_EDGE, 3)},
      {9, element(VTK_QUADRATIC_TRIANGLE, 6)},
      {10, element(VTK_BIQUADRATIC_QUAD, 9)},
      {11, element(VTK_QUADRATIC_TETRA, 8, {9, 8})},
      {12, element(VTK_TRIQUADRATIC_HEXAHEDRON, 8,
                   {8, 11, 13, 9, 16, 18, 19, 17, 10, 12, 14, 15, 22, 23, 21, 24, 20, 25, 26})},
      {13,
       element(VTK_BIQUADRATIC_QUADRATIC_WEDGE, 6, {6, 9, 7, 12, 14, 13, 8, 10, 11, 15, 17, 16})},
      {14, element(static_cast<int>(CellType::pyramid14), 5, {5, 8, 10, 6, 7, 9, 11, 12, 13})},
      {15, element(VTK_VERTEX, 1)},
      {16, element(VTK_QUADRATIC_QUAD, 8)},
      {17, element(VTK_QUADRATIC_HEXAHEDRON, 8, {8, 11, 13, 9, 16, 18, 19, 17, 10, 12, 14, 15})},
      {18, element(VTK_QUADRATIC_WEDGE, 6, {6, 9, 7, 12, 14, 13, 8, 10, 11})},
      {19, element(VTK_QUADRATIC_PYRAMID, 5, {5, 8, 10, 6, 7, 9, 11, 12})}};
  const auto found = elements.find(type);
  if (found == elements.end()) refuse_type(type);
  return found->second;
}

}  // namespace divfree
