#include "divfree/io/mesh/xdmf_topology.hpp"

#include "divfree/base/error.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"
#include "divfree/io/mesh/vtk_cell_types.hpp"
#include "divfree/io/mesh/xdmf_document.hpp"

namespace divfree {
namespace {

/// One of XDMF's types of cell. XDMF orders the nodes as VTK does.
struct XdmfCell {
  Index code;  ///< The number that marks this type in a Mixed topology.
  std::string_view name;
  std::string_view short_name;
  int vtk_type;
  int dimension;
  Index nodes;  ///< For a polyvertex, polyline or polygon, this is only the default.

  [[nodiscard]] bool has_any_size() const { return code <= 3; }
};

constexpr auto xdmf_cells = std::to_array<XdmfCell>({
    {1, "polyvertex", "", VTK_POLY_VERTEX, 0, 1},
    {2, "polyline", "", VTK_POLY_LINE, 1, 2},
    {3, "polygon", "", VTK_POLYGON, 2, 0},
    {4, "triangle", "", VTK_TRIANGLE, 2, 3},
    {5, "quadrilateral", "", VTK_QUAD, 2, 4},
    {6, "tetrahedron", "", VTK_TETRA, 3, 4},
    {7, "pyramid", "", VTK_PYRAMID, 3, 5},
    {8, "wedge", "", VTK_WEDGE, 3, 6},
    {9, "hexahedron", "", VTK_HEXAHEDRON, 3, 8},
    {16, "polyhedron", "", VTK_POLYHEDRON, 3, 0},
    {34, "edge_3", "", VTK_QUADRATIC_EDGE, 1, 3},
    {35, "quadrilateral_9", "quad_9", VTK_BIQUADRATIC_QUAD, 2, 9},
    {36, "triangle_6", "tri_6", VTK_QUADRATIC_TRIANGLE, 2, 6},
    {37, "quadrilateral_8", "quad_8", VTK_QUADRATIC_QUAD, 2, 8},
    {38, "tetrahedron_10", "tet_10", VTK_QUADRATIC_TETRA, 3, 10},
    {39, "pyramid_13", "", VTK_QUADRATIC_PYRAMID, 3, 13},
    {40, "wedge_15", "", VTK_QUADRATIC_WEDGE, 3, 15},
    {41, "wedge_18", "", VTK_BIQUADRATIC_QUADRATIC_WEDGE, 3, 18},
    {48, "hexahedron_20", "hex_20", VTK_QUADRATIC_HEXAHEDRON, 3, 20},
    {50, "hexahedron_27", "hex_27", VTK_TRIQUADRATIC_HEXAHEDRON, 3, 27},
});

const XdmfCell* cell_with_name(const std::string& name) {
  for (const XdmfCell& cell : xdmf_cells) {
    if (name == cell.name || (!name.empty() && name == cell.short_name)) return &cell;
  }
  return nullptr;
}

const XdmfCell& cell_with_code(Index code) {
  for (const XdmfCell& cell : xdmf_cells) {
    if (code == cell.code) return cell;
  }
  refuse_cells(std::to_string(code));
}

}  // namespace

std::optional<int> xdmf_dimension(pugi::xml_node topology) {
  const XdmfCell* cell = cell_with_name(xdmf_type(topology, "TopologyType"));
  return cell == nullptr ? std::nullopt : std::optional(cell->dimension);
}

void add_xdmf_cells(pugi::xml_node topology, const std::filesystem::path& path,
                    MeshBuilder& builder) {
  const std::string type = xdmf_type(topology, "TopologyType");
  const XdmfCell* only = cell_with_name(type);
  if (only == nullptr && type != "mixed") refuse_cells(fmt::format("'{}'", type));
  if (!topology.attribute("Order").empty()) {
    refuse("the Topology has an Order of its own. Save the nodes of its cells in XDMF's order");
  }
  NumberStream numbers = xdmf_values(topology.child("DataItem"), path, builder);
  const auto require = [&](Index count) {
    if (count > 0 && count <= numbers.left()) return;
    refuse("the Topology does not divide into whole cells. Save the mesh again");
  };
  const auto take = [&] {
    require(1);
    return numbers.next_whole("the nodes of the cells");
  };
  const Index base = topology.attribute("BaseOffset").as_int();
  const Index declared_size = topology.attribute("NodesPerElement").as_int();
  std::vector<Index> nodes;
  const auto take_nodes = [&](Index count) -> const std::vector<Index>& {
    require(count);
    nodes.resize(count);
    for (Index& node : nodes) node = take() - base;
    return nodes;
  };
  while (numbers.left() > 0) {
    const XdmfCell& cell = only != nullptr ? *only : cell_with_code(take());
    if (cell.vtk_type == VTK_POLYHEDRON) {
      // Its number of faces is followed, for each face, by its number of nodes and the nodes.
      CellFaces faces;
      for (Index left = take(); left > 0; --left) faces.push_back(take_nodes(take()));
      builder.add_polyhedron(faces);
      continue;
    }
    Index size = declared_size > 0 && only != nullptr ? declared_size : cell.nodes;
    if (only == nullptr && cell.has_any_size()) size = take();
    builder.add_cell(cell.vtk_type, take_nodes(size));
  }
}

}  // namespace divfree
