#include "divfree/io/mesh/mesh_builder.hpp"

#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"

namespace divfree {
namespace {

/// Returns the type with a fixed number of nodes to which a cell of a general type amounts. For
/// example, a polygon with three nodes is a triangle.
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

/// The first half of a prism's nodes go round its base, and the second half round its top.
CellFaces prism_faces(std::span<const Index> nodes) {
  const std::span<const Index> base = nodes.first(nodes.size() / 2);
  const std::span<const Index> top = nodes.last(nodes.size() / 2);
  CellFaces faces{std::vector(base.begin(), base.end()), std::vector(top.begin(), top.end())};
  for (std::size_t k = 0; k < base.size(); ++k) {
    const std::size_t next = (k + 1) % base.size();
    faces.push_back({base[k], base[next], top[next], top[k]});
  }
  return faces;
}

void require_length(const std::vector<double>& values, const std::string& name, Index count,
                    std::string_view items) {
  if (std::ssize(values) == count) return;
  refuse("'{}' has {} values for {} {}. Take tags from an array with one number for each", name,
         values.size(), count, items);
}

}  // namespace

void MeshBuilder::add_file(const std::filesystem::path& file) {
  if (std::ranges::count(result_.files, file) == 0) result_.files.push_back(file);
}

void MeshBuilder::add_points(std::span<const double> coordinates, Index width) {
  if ((width != 2 && width != 3) || std::ssize(coordinates) % width != 0) {
    refuse("the points do not have 2 or 3 coordinates each. Save the mesh again");
  }
  for (Index k = 0; k < std::ssize(coordinates); k += width) {
    result_.mesh.points.push_back(
        {coordinates[k], coordinates[k + 1], width == 3 ? coordinates[k + 2] : 0});
  }
}

void MeshBuilder::add_cell(int type, std::span<const Index> nodes) {
  if ((type == VTK_PENTAGONAL_PRISM && nodes.size() == 10) ||
      (type == VTK_HEXAGONAL_PRISM && nodes.size() == 12))
    return add_polyhedron(prism_faces(nodes));
  const int plain = plain_type(type, std::ssize(nodes));
  const int dimension = dimension_of(plain, std::ssize(nodes));
  const Index first = std::ssize(nodes_);
  nodes_.insert(nodes_.end(), nodes.begin(), nodes.end());
  // The corners of pixels and voxels go row by row, not round each face.
  if (type == VTK_PIXEL || type == VTK_VOXEL) {
    for (Index k = first; k < std::ssize(nodes_); k += 4) std::swap(nodes_[k + 2], nodes_[k + 3]);
  }
  cells_.push_back({dimension, static_cast<CellType>(plain), {first, std::ssize(nodes_)}});
  dimension_ = std::max(dimension_, dimension);
}

void MeshBuilder::add_polyhedron(CellFaces faces) {
  const auto is_flat = [](const std::vector<Index>& face) { return face.size() < 3; };
  if (faces.size() < 4 || std::ranges::any_of(faces, is_flat)) {
    refuse(
        "cell {} is a polyhedron with under 4 faces, or with a face of under 3 nodes. Save the "
        "mesh again",
        cell_count());
  }
  polyhedra_.push_back(std::move(faces));
  cells_.push_back({3, CellType::polyhedron, {}});
  dimension_ = 3;
}

void MeshBuilder::tag_cell(Index cell, double number) {
  if (!std::isnan(number)) cell_tags_.emplace_back(cell, number);
}

void MeshBuilder::tag_cells(Index first, const std::string& name,
                            const std::vector<double>& numbers) {
  require_length(numbers, name, cell_count() - first, "cells");
  for (Index k = 0; k < std::ssize(numbers); ++k) tag_cell(first + k, numbers[k]);
}

void MeshBuilder::name_tag(int dimension, Index number, const std::string& name) {
  if (!name.empty()) names_[{dimension, number}] = name;
}

void MeshBuilder::tag_from_arrays(const std::string& tag_array, const FindArray& find) {
  const bool has_faces = std::ranges::count(cells_, dimension_ - 1, &Cell::dimension) > 0;
  if (!tag_array.empty()) {
    if (const auto numbers = has_faces ? find(Centre::cell, tag_array) : std::nullopt) {
      tag_cells(0, tag_array, *numbers);
      confirm_tag_array();
      return;
    }
    if (auto numbers = find(Centre::node, tag_array)) {
      require_length(*numbers, tag_array, std::ssize(result_.mesh.points), "nodes");
      node_tags_ = std::move(*numbers);
      confirm_tag_array();
      return;
    }
  }
  if (!has_faces) return;
  for (const char* name : {"gmsh:physical", "CellEntityIds"}) {
    auto numbers = find(Centre::cell, name);
    if (!numbers) continue;
    // meshio writes 0, and Gmsh −1, for a cell in no physical group.
    std::ranges::replace_if(
        *numbers, [](double number) { return number <= 0; }, std::nan(""));
    tag_cells(0, name, *numbers);
    return;
  }
}

std::vector<Index> MeshBuilder::highest_cells() const {
  std::vector<Index> numbers;
  for (Index k = 0; k < cell_count(); ++k) {
    if (cells_[k].dimension == dimension_) numbers.push_back(k);
  }
  return numbers;
}

std::span<const Index> MeshBuilder::nodes_of(const Cell& cell) const {
  return std::span(nodes_).subspan(cell.nodes.begin, cell.nodes.size());
}

std::vector<MeshTag> MeshBuilder::make_tags() const {
  std::map<Index, MeshTag> numbered;
  for (const auto& [k, number] : cell_tags_) {
    const Cell& cell = cells_[k];
    if (cell.dimension != dimension_ - 1) continue;
    auto& faces = numbered[whole_number(number, "the tags")].faces;
    const std::span<const Index> nodes = nodes_of(cell);
    if (static_cast<int>(cell.type) == VTK_POLY_LINE) {
      for (std::size_t n = 1; n < nodes.size(); ++n) faces.push_back({nodes[n - 1], nodes[n]});
    } else {
      faces.emplace_back(nodes.begin(), nodes.end());
    }
  }
  for (Index node = 0; node < std::ssize(node_tags_); ++node) {
    if (std::isnan(node_tags_[node])) continue;
    numbered[whole_number(node_tags_[node], "the tags")].nodes.push_back(node);
  }
  std::vector<MeshTag> tags;
  for (auto& [number, tag] : numbered) {
    const auto name = names_.find({dimension_ - 1, number});
    if (name != names_.end()) tag.names.push_back(name->second);
    tag.names.push_back(std::to_string(number));
    tags.push_back(std::move(tag));
  }
  return tags;
}

MeshFile MeshBuilder::finish(Portion portion) && {
  if (dimension_ < 2) {
    refuse(
        "there are no 2-D or 3-D cells. Save the cells that fill the domain; Gmsh does so only if "
        "they are in a physical group");
  }
  Mesh& mesh = result_.mesh;
  mesh.dimension = dimension_;
  auto faces = polyhedra_.begin();
  const Range kept = portion.of(std::ranges::count(cells_, dimension_, &Cell::dimension));
  Index number = 0;
  for (const Cell& cell : cells_) {
    if (cell.dimension != dimension_) continue;
    const bool is_kept = kept.contains(number++);
    if (cell.type == CellType::polyhedron) {
      if (is_kept) mesh.add_polyhedron(*faces);
      ++faces;
    } else if (is_kept) {
      mesh.add_cell(cell.type, nodes_of(cell));
    }
  }
  mesh.tags = make_tags();
  for (MeshTag& tag : named_sides_.tags(mesh.points)) mesh.tags.push_back(std::move(tag));
  return std::move(result_);
}

Index whole_number(double value, std::string_view what) {
  if (value != std::round(value) || std::abs(value) > 0x1p53) {
    refuse("{} include {}, which is not a whole number. Store them as integers", what, value);
  }
  return static_cast<Index>(value);
}

std::vector<Index> whole_numbers(std::span<const double> values, std::string_view what) {
  std::vector<Index> numbers(values.size());
  std::ranges::transform(values, numbers.begin(), [&](double v) { return whole_number(v, what); });
  return numbers;
}

void refuse_cells(std::string_view kind) {
  refuse(
      "there are cells of type {}, which are not supported. Use triangles, quadrilaterals, "
      "tetrahedra, hexahedra, prisms or pyramids of first or second order, or polygons or "
      "polyhedra",
      kind);
}

}  // namespace divfree
