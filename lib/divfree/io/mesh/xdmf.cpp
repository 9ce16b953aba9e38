#include "divfree/base/error.hpp"
#include "divfree/io/documents/xml.hpp"
#include "divfree/io/mesh/mesh_formats.hpp"
#include "divfree/io/mesh/xdmf_document.hpp"
#include "divfree/io/mesh/xdmf_topology.hpp"

namespace divfree {
namespace {

using Grids = std::vector<pugi::xml_node>;

/// Returns the grids that have cells. Of a series in time, only the first grid is returned.
Grids find_grids(const pugi::xml_document& document) {
  Grids grids;
  pugi::xpath_node_set found = document.select_nodes(
      "/Xdmf/Domain//Grid[not(ancestor-or-self::Grid[../@CollectionType='Temporal']"
      "/preceding-sibling::Grid[1])]");
  found.sort();
  for (const pugi::xpath_node& grid : found) {
    if (!xdmf_part(grid.node(), "Topology").empty()) grids.push_back(grid.node());
  }
  return grids;
}

/// Whether two grids share their Geometry or Topology, or name the same data for it.
bool share(pugi::xml_node a, pugi::xml_node b, const char* name) {
  const pugi::xml_node first = xdmf_part(a, name);
  const pugi::xml_node second = xdmf_part(b, name);
  return std::string_view(first.child_value("DataItem")) == second.child_value("DataItem");
}

pugi::xml_node find_mesh(const Grids& grids) {
  const auto mesh = std::ranges::find_if(
      grids, [](pugi::xml_node grid) { return !xdmf_part(grid, "Geometry").empty(); });
  if (mesh == grids.end()) {
    refuse("there is no Grid with a Topology and a Geometry. Name the file that holds the mesh");
  }
  const bool in_collection = std::string_view(mesh->parent().name()) == "Grid";
  for (const pugi::xml_node grid : grids) {
    if (!in_collection || grid.parent() != mesh->parent()) continue;
    if (share(grid, *mesh, "Topology") && share(grid, *mesh, "Geometry")) continue;
    refuse("the cells are spread over a collection of grids. Merge them into one");
  }
  return *mesh;
}

void add_points(pugi::xml_node geometry, const std::filesystem::path& path, MeshBuilder& builder) {
  const std::string type = xdmf_type(geometry, "GeometryType");
  pugi::xml_node item = geometry.child("DataItem");
  if (type.empty() || type == "xyz" || type == "xy") {
    builder.add_points(xdmf_values(item, path, builder).rest(), type == "xy" ? 2 : 3);
    return;
  }
  if (type != "x_y_z" && type != "x_y") {
    refuse("the GeometryType is '{}'. Save the points as XYZ or XY", type);
  }
  const std::size_t width = type == "x_y" ? 2 : 3;
  std::vector<double> rows;
  for (std::size_t axis = 0; axis < width; ++axis, item = item.next_sibling("DataItem")) {
    const std::vector<double> column = xdmf_values(item, path, builder).rest();
    if (axis == 0) rows.resize(width * column.size());
    if (rows.size() != width * column.size()) {
      refuse("the arrays of coordinates differ in length. Save the mesh again");
    }
    for (std::size_t k = 0; k < column.size(); ++k) rows[width * k + axis] = column[k];
  }
  builder.add_points(rows, static_cast<Index>(width));
}

/// Returns the first Attribute of that name, or the first of any name if `name` is empty.
pugi::xml_node find_attribute(const Grids& grids, Centre centre, const std::string& name) {
  for (const pugi::xml_node grid : grids) {
    for (const pugi::xml_node attribute : grid.children("Attribute")) {
      const std::string place = lower_case(attribute.attribute("Center").as_string("Node"));
      if (place != (centre == Centre::node ? "node" : "cell")) continue;
      if (name.empty() || name == attribute.attribute("Name").value()) return attribute;
    }
  }
  return {};
}

}  // namespace

void read_xdmf(const std::filesystem::path& path, const std::string& tag_array,
               MeshBuilder& builder) {
  const pugi::xml_document document = documents::parse_xml(documents::read_bytes(path));
  const Grids grids = find_grids(document);
  const pugi::xml_node mesh = find_mesh(grids);
  builder.select_cells([&] { add_xdmf_cells(xdmf_part(mesh, "Topology"), path, builder); });
  add_points(xdmf_part(mesh, "Geometry"), path, builder);

  Grids on_cells;
  Grids on_facets;
  for (const pugi::xml_node grid : grids) {
    if (!share(grid, mesh, "Geometry")) continue;
    if (share(grid, mesh, "Topology")) on_cells.push_back(grid);
    if (xdmf_dimension(xdmf_part(grid, "Topology")) == builder.dimension() - 1) {
      on_facets.push_back(grid);
    }
  }
  const auto values = [&](pugi::xml_node attribute, Centre centre, Index first_cell = 0) {
    NumberStream all = xdmf_values(attribute.child("DataItem"), path, builder);
    if (centre == Centre::node) return all.rest();
    return builder.on_faces(attribute.attribute("Name").value(), std::move(all), first_cell);
  };

  // DOLFINx lists the tagged facets in a grid of their own.
  pugi::xml_node facet_tags = find_attribute(on_facets, Centre::cell, tag_array);
  const bool is_asked_for = !tag_array.empty() && !facet_tags.empty();
  if (facet_tags.empty() && find_attribute(on_cells, Centre::node, tag_array).empty()) {
    facet_tags = find_attribute(on_facets, Centre::cell, {});
  }
  if (facet_tags.empty()) {
    builder.tag_from_arrays(tag_array, [&](Centre centre, const std::string& name) {
      const pugi::xml_node attribute = find_attribute(on_cells, centre, name);
      return attribute.empty() ? std::nullopt : std::optional(values(attribute, centre));
    });
    return;
  }
  const Index first_facet = builder.cell_count();
  add_xdmf_cells(xdmf_part(facet_tags.parent(), "Topology"), path, builder);
  builder.tag_last_faces(values(facet_tags, Centre::cell, first_facet));
  if (is_asked_for) builder.confirm_tag_array();
}

}  // namespace divfree
