#include "divfree/geometry/extrusion.hpp"

#include <cmath>

#include "divfree/base/disjoint_sets.hpp"
#include "divfree/geometry/geometry.hpp"

namespace divfree {
namespace {

/// How far a node may be from its ideal place, as a share of the cell's size in that direction.
constexpr double slack = 1e-3;

/// One way to sweep a face through a cell: the face's corners in order, each paired with the corner
/// opposite.
using Sweep = std::vector<std::array<int, 2>>;

const std::vector<Sweep>& sweeps_of(CellType linear) {
  static const std::vector<Sweep> hexahedron{{{0, 4}, {1, 5}, {2, 6}, {3, 7}},
                                             {{0, 3}, {1, 2}, {5, 6}, {4, 7}},
                                             {{0, 1}, {3, 2}, {7, 6}, {4, 5}}};
  static const std::vector<Sweep> prism{{{0, 3}, {1, 4}, {2, 5}}};
  static const std::vector<Sweep> none;
  return linear == CellType::hexahedron ? hexahedron : linear == CellType::prism ? prism : none;
}

CellType cross_section(CellType type) {
  using enum CellType;
  static const std::map<CellType, CellType> sections{
      {hexahedron, quadrilateral}, {hexahedron20, quadrilateral8}, {hexahedron27, quadrilateral9},
      {prism, triangle},           {prism15, triangle6},           {prism18, triangle6}};
  return sections.at(type);
}

/// For each node of a cell, the node of its cross-section that it lies behind.
std::vector<int> section_nodes(CellType type, const Sweep& sweep) {
  const auto& section = shape_of(cross_section(type)).nodes;
  std::vector<int> result;
  for (const std::vector<int>& corners : shape_of(type).nodes) {
    std::vector<int> seen;
    for (int k = 0; k < std::ssize(sweep); ++k) {
      if (std::ranges::find_first_of(corners, sweep[k]) != corners.end()) seen.push_back(k);
    }
    const auto is_same = [&](const auto& own) { return std::ranges::is_permutation(own, seen); };
    result.push_back(static_cast<int>(std::ranges::find_if(section, is_same) - section.begin()));
  }
  return result;
}

/// The space between two planes that are normal to an axis.
struct Layer {
  const Mesh& mesh;
  int axis;
  std::array<double, 2> planes{INFINITY, -INFINITY};

  [[nodiscard]] double thickness() const { return planes[1] - planes[0]; }
  [[nodiscard]] bool is_on(int plane, Index node) const {
    return std::abs(mesh.points[node].at(axis) - planes.at(plane)) < slack * thickness();
  }
  [[nodiscard]] bool are_on_one_plane(std::span<const Index> nodes) const {
    return std::ranges::all_of(nodes, [&](Index node) { return is_on(0, node); }) ||
           std::ranges::all_of(nodes, [&](Index node) { return is_on(1, node); });
  }
  [[nodiscard]] double distance_in_plane(Index a, Index b) const {
    const auto offset = [&](int d) { return mesh.points[a].at(d % 3) - mesh.points[b].at(d % 3); };
    return std::hypot(offset(axis + 1), offset(axis + 2));
  }
  [[nodiscard]] double width(std::span<const Index> nodes) const {
    double widest = 0;
    for (const Index node : nodes) widest = std::max(widest, distance_in_plane(node, nodes[0]));
    return widest;
  }
  /// Whether the sweep takes a face of the cell from one plane to the other.
  [[nodiscard]] bool is_crossed(std::span<const Index> nodes, const Sweep& sweep) const {
    const int start = is_on(0, nodes[sweep[0][0]]) ? 0 : 1;
    return std::ranges::all_of(sweep, [&](const std::array<int, 2>& edge) {
      return is_on(start, nodes[edge[0]]) && is_on(1 - start, nodes[edge[1]]);
    });
  }
};

/// Adds a polyhedron's front face to the 2-D mesh, and joins its nodes to those behind them.
/// Returns false if the cell is no prism through the layer.
bool add_section_of_polyhedron(const Layer& layer, Index cell, DisjointSets& behind, Mesh& flat) {
  CellFaces caps = layer.mesh.polyhedron_faces(cell);
  std::erase_if(caps, [&](const auto& face) { return !layer.are_on_one_plane(face); });
  if (caps.size() != 2 || caps[0].size() != caps[1].size() ||
      2 * caps[0].size() != layer.mesh.cell(cell).size())
    return false;
  const double width = layer.width(caps[0]);
  for (const Index node : caps[0]) {
    const auto distance = [&](Index other) { return layer.distance_in_plane(node, other); };
    const Index nearest = std::ranges::min(caps[1], {}, distance);
    if (!(distance(nearest) <= slack * width)) return false;
    behind.join(node, nearest);
  }
  flat.add_cell(caps[0].size() > 4 ? CellType::polygon : *cell_type(2, std::ssize(caps[0])),
                caps[0]);
  return true;
}

/// Returns the 2-D cross-sections of the cells, still on the given nodes, or nothing if some cell
/// does not run straight through the layer. Also joins the nodes that lie behind each other.
std::optional<Mesh> cross_sections(const Layer& layer, DisjointSets& behind) {
  const Mesh& mesh = layer.mesh;
  Mesh flat{.dimension = 2};
  std::map<std::pair<CellType, const Sweep*>, std::vector<int>> tables;
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    const CellType type = mesh.types[cell];
    if (is_polytope(type)) {
      if (!add_section_of_polyhedron(layer, cell, behind, flat)) return std::nullopt;
      continue;
    }
    const std::span<const Index> nodes = mesh.cell(cell);
    const std::vector<Sweep>& sweeps = sweeps_of(shape_of(type).linear);
    const auto sweep = std::ranges::find_if(
        sweeps, [&](const Sweep& own) { return layer.is_crossed(nodes, own); });
    if (sweep == sweeps.end()) return std::nullopt;
    std::vector<int>& table = tables[{type, &*sweep}];
    if (table.empty()) table = section_nodes(type, *sweep);
    const double width = layer.width(nodes);
    std::vector<Index> section(std::ranges::max(table) + 1, -1);
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      Index& first = section[table[k]];
      if (first < 0) first = nodes[k];
      if (!(layer.distance_in_plane(first, nodes[k]) <= slack * width)) return std::nullopt;
      behind.join(first, nodes[k]);
    }
    flat.add_cell(cross_section(type), section);
  }
  return flat;
}

NodeColumns number_columns(const Mesh& mesh, DisjointSets& behind) {
  // No cell uses the copied nodes on an O-grid's seam, so they go with the nodes that they copy.
  std::map<Index, Index> first_copies;
  for (const auto& [copy, node] : mesh.copies)
    behind.join(copy, first_copies.try_emplace(behind.find(node), copy).first->second);
  NodeColumns columns;
  for (Index node = 0; node < std::ssize(mesh.points); ++node) {
    const Index first = behind.find(node);
    columns.of_node.push_back(first == node ? std::ssize(columns.first_nodes)
                                            : columns.of_node[first]);
    if (first == node) columns.first_nodes.push_back(node);
  }
  return columns;
}

/// Gives the 2-D mesh the tags of the layer's rim, and returns the names of the tags on its front
/// and back.
std::set<std::string> flatten_tags(const Layer& layer, const NodeColumns& columns, Mesh& flat) {
  const auto columns_of = [&](std::span<const Index> nodes) {
    std::set<Index> distinct;
    for (const Index node : nodes) distinct.insert(columns.of_node[node]);
    return std::vector(distinct.begin(), distinct.end());
  };
  const char letter = static_cast<char>('x' + layer.axis);
  std::set<std::string> caps{{letter}, {letter, '-'}, {letter, '+'}};
  for (const MeshTag& tag : layer.mesh.tags) {
    MeshTag rim{.names = tag.names, .stated_kind = tag.stated_kind};
    for (const std::vector<Index>& face : tag.faces) {
      if (!layer.are_on_one_plane(face)) rim.faces.push_back(columns_of(face));
    }
    if (!layer.are_on_one_plane(tag.nodes) && tag.nodes.size() < layer.mesh.points.size())
      rim.nodes = columns_of(tag.nodes);
    if (rim.faces.empty() && rim.nodes.empty()) {
      caps.insert(tag.names.begin(), tag.names.end());
    } else {
      flat.tags.push_back(std::move(rim));
    }
  }
  // A body-fitted grid names its sides after its index axes, so a side on the rim may have the
  // letter of the thin axis.
  for (const MeshTag& tag : flat.tags) {
    for (const std::string& name : tag.names) {
      caps.erase(name);
      if (name.size() == 2 && name[0] == letter) caps.erase({letter});
    }
  }
  return caps;
}

/// A mesh that is one cell thick along an axis, with its cross-sections.
struct Sections {
  Layer layer;
  DisjointSets behind;
  Mesh flat;
};

std::optional<Sections> find_sections(const Mesh& mesh) {
  const auto is_sound = [&](Index node) { return node >= 0 && node < std::ssize(mesh.points); };
  if (mesh.dimension != 3 || mesh.cell_count() == 0 ||
      (!is_polytope(mesh.types[0]) && sweeps_of(shape_of(mesh.types[0]).linear).empty()) ||
      !std::ranges::all_of(mesh.nodes, is_sound))
    return std::nullopt;
  for (const int axis : {2, 1, 0}) {
    // Every cell must span the layer, so the first one shows where that is.
    Layer layer{mesh, axis};
    for (const Index node : mesh.cell(0)) {
      const double height = mesh.points[node].at(axis);
      layer.planes = {std::min(layer.planes[0], height), std::max(layer.planes[1], height)};
    }
    DisjointSets behind(std::ssize(mesh.points));
    if (std::optional<Mesh> flat = cross_sections(layer, behind))
      return Sections{layer, std::move(behind), std::move(*flat)};
  }
  return std::nullopt;
}

}  // namespace

bool is_one_cell_thick(const Mesh& mesh) { return find_sections(mesh).has_value(); }

Mesh flatten_if_one_cell_thick(Mesh mesh) {
  std::optional<Sections> sections = find_sections(mesh);
  if (!sections) return mesh;
  auto& [layer, behind, flat] = *sections;
  const int axis = layer.axis;
  const auto columns = std::make_shared<const NodeColumns>(number_columns(mesh, behind));
  flat.directions = {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2, axis};
  flat.thickness = layer.thickness();
  for (const Index node : columns->first_nodes) {
    const Point& point = mesh.points[node];
    flat.points.push_back({point.at(flat.directions[0]), point.at(flat.directions[1]), 0});
  }
  for (Index& node : flat.nodes) node = columns->of_node[node];
  for (const auto& [copy, node] : mesh.copies)
    flat.copies[columns->of_node[copy]] = columns->of_node[node];
  std::set<std::string> caps = flatten_tags(layer, *columns, flat);
  flat.extrusion =
      std::make_shared<const Extrusion>(Extrusion{std::move(mesh), columns, std::move(caps)});
  return std::move(flat);
}

std::optional<ColumnTransfer> make_column_transfer(const Geometry& geometry) {
  const ResolvedGeometry& resolved = geometry.resolved();
  if (!resolved.is_one_cell_thick()) return std::nullopt;
  return ColumnTransfer(geometry.comm(), *resolved.mesh->columns, resolved.mesh->node_shape);
}

}  // namespace divfree
