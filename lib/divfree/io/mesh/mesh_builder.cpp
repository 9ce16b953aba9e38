#include "divfree/io/mesh/mesh_builder.hpp"

#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/base/lists.hpp"
#include "divfree/base/scramble.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"
#include "divfree/io/mesh/vtk_cell_types.hpp"

namespace divfree {
namespace {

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

std::vector<Index> nodes_of(const CellFaces& faces) {
  std::vector<Index> nodes;
  for (const std::vector<Index>& face : faces) nodes.insert(nodes.end(), face.begin(), face.end());
  make_distinct(nodes);
  return nodes;
}

}  // namespace

void MeshBuilder::add_file(const std::filesystem::path& file) {
  if (std::ranges::count(result_.files, file) == 0) result_.files.push_back(file);
}

void MeshBuilder::add_points(std::span<const double> coordinates, Index width) {
  if ((width != 2 && width != 3) || std::ssize(coordinates) % width != 0) {
    refuse("the points do not have 2 or 3 coordinates each. Save the mesh again");
  }
  if (points_.empty()) points_.reserve(coordinates.size() / width);
  for (Index k = 0; k < std::ssize(coordinates); k += width)
    points_.push_back({coordinates[k], coordinates[k + 1], width == 3 ? coordinates[k + 2] : 0});
}

void MeshBuilder::select_cells(const std::function<void()>& add_all) {
  if (portion_ && portion_->parts > 1) {
    is_counting_ = true;
    add_all();
    is_counting_ = false;
    selected_ = portion_->of(by_dimension_.at(dimension_).count);
    by_dimension_ = {};
    dimensions_.clear();
  }
  add_all();
  selectable_cells_ = cell_count();
}

CellPlace MeshBuilder::count_cell(int dimension) {
  dimension_ = std::max(dimension_, dimension);
  dimensions_.push_back(dimension);
  return {dimension, by_dimension_[dimension].count++};
}

bool MeshBuilder::keeps(CellPlace place) const {
  if (!portion_ || is_counting_) return false;
  return place.dimension == dimension_ ? selected_.contains(place.number)
                                       : place.dimension == dimension_ - 1;
}

void MeshBuilder::hash_cell(int dimension, std::span<const Index> nodes) {
  std::uint64_t in_any_order = 0;
  for (const Index node : nodes) in_any_order += extend_hash(0, node);
  by_dimension_[dimension].hash = extend_hash(by_dimension_[dimension].hash, in_any_order);
}

CellPlace MeshBuilder::add_cell(int type, std::span<const Index> nodes) {
  if ((type == VTK_PENTAGONAL_PRISM && nodes.size() == 10) ||
      (type == VTK_HEXAGONAL_PRISM && nodes.size() == 12))
    return add_polyhedron(prism_faces(nodes));
  const int plain = plain_type(type, std::ssize(nodes));
  const CellPlace place = count_cell(dimension_of(plain, std::ssize(nodes)));
  if (!portion_) hash_cell(place.dimension, nodes);
  if (!keeps(place)) return place;
  Mesh& kept = by_dimension_[place.dimension].kept;
  if (type != VTK_PIXEL && type != VTK_VOXEL) {
    kept.add_cell(static_cast<CellType>(plain), nodes);
    return place;
  }
  // The corners of pixels and voxels go row by row, not round each face.
  std::vector round(nodes.begin(), nodes.end());
  for (std::size_t k = 0; k < round.size(); k += 4) std::swap(round[k + 2], round[k + 3]);
  kept.add_cell(static_cast<CellType>(plain), round);
  return place;
}

CellPlace MeshBuilder::add_polyhedron(const CellFaces& faces) {
  const auto is_flat = [](const std::vector<Index>& face) { return face.size() < 3; };
  if (faces.size() < 4 || std::ranges::any_of(faces, is_flat)) {
    refuse(
        "cell {} is a polyhedron with under 4 faces, or with a face of under 3 nodes. Save the "
        "mesh again",
        cell_count());
  }
  const CellPlace place = count_cell(3);
  if (!portion_) hash_cell(3, nodes_of(faces));
  if (keeps(place)) by_dimension_[3].kept.add_polyhedron(faces);
  return place;
}

Index MeshBuilder::face_count() const {
  return dimension_ > 0 ? by_dimension_.at(dimension_ - 1).count : 0;
}

void MeshBuilder::tag_face(Index face, double number) {
  if (portion_ && !std::isnan(number)) face_tags_.emplace_back(face, number);
}

void MeshBuilder::tag_last_faces(const std::vector<double>& numbers) {
  Index face = face_count() - std::ssize(numbers);
  for (const double number : numbers) tag_face(face++, number);
}

std::vector<double> MeshBuilder::on_faces(const std::string& name, NumberStream values,
                                          Index first) const {
  require_tag_count(name, values.left(), cell_count() - first, Centre::cell);
  std::vector<double> picked;
  for (const int dimension : std::span(dimensions_).subspan(first)) {
    const double value = values.next();
    if (dimension == dimension_ - 1) picked.push_back(value);
  }
  return picked;
}

void MeshBuilder::name_tag(int dimension, Index number, const std::string& name) {
  if (!name.empty()) names_[{dimension, number}] = name;
}

void MeshBuilder::tag_from_arrays(const std::string& tag_array, const FindArray& find) {
  const bool has_faces = face_count() > 0;
  if (!tag_array.empty()) {
    if (const auto numbers = has_faces ? find(Centre::cell, tag_array) : std::nullopt) {
      tag_last_faces(*numbers);
      confirm_tag_array();
      return;
    }
    if (auto numbers = find(Centre::node, tag_array)) {
      require_tag_count(tag_array, std::ssize(*numbers), std::ssize(points_), Centre::node);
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
    tag_last_faces(*numbers);
    return;
  }
}

std::vector<bool> MeshBuilder::are_highest() const {
  std::vector<bool> flags(selectable_cells_);
  for (Index k = 0; k < selectable_cells_; ++k) flags[k] = dimensions_[k] == dimension_;
  return flags;
}

std::vector<MeshTag> MeshBuilder::make_tags() const {
  const Mesh& all_faces = by_dimension_.at(dimension_ - 1).kept;
  std::map<Index, MeshTag> numbered;
  for (const auto& [face, number] : face_tags_) {
    auto& faces = numbered[whole_number(number, "the tags")].faces;
    const std::span<const Index> nodes = all_faces.cell(face);
    if (static_cast<int>(all_faces.types[face]) == VTK_POLY_LINE) {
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

void MeshBuilder::require_cells() const {
  if (dimension_ >= 2) return;
  refuse(
      "there are no 2-D or 3-D cells. Save the cells that fill the domain; Gmsh does so only if "
      "they are in a physical group");
}

MeshOutline MeshBuilder::outline() const {
  require_cells();
  const std::string_view positions(reinterpret_cast<const char*>(points_.data()),
                                   points_.size() * sizeof(Point));
  const Cells& cells = by_dimension_.at(dimension_);
  return {std::ssize(points_), cells.count, std::hash<std::string_view>()(positions), cells.hash};
}

MeshFile MeshBuilder::finish() && {
  require_cells();
  Mesh& mesh = result_.mesh;
  mesh = std::move(by_dimension_.at(dimension_).kept);
  mesh.dimension = dimension_;
  mesh.points = std::move(points_);
  mesh.tags = make_tags();
  for (MeshTag& tag : named_sides_.tags(mesh.points)) mesh.tags.push_back(std::move(tag));
  return std::move(result_);
}

std::vector<Index> whole_numbers(std::span<const double> values, std::string_view what) {
  std::vector<Index> numbers(values.size());
  std::ranges::transform(values, numbers.begin(), [&](double v) { return whole_number(v, what); });
  return numbers;
}

void require_tag_count(const std::string& name, Index values, Index count, Centre centre) {
  if (values == count) return;
  refuse("'{}' has {} values for {} {}. Take tags from an array with one number for each", name,
         values, count, centre == Centre::node ? "nodes" : "cells");
}

}  // namespace divfree
