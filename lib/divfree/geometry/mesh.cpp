#include "divfree/geometry/mesh.hpp"

#include <algorithm>

namespace divfree {

CellFaces Mesh::polyhedron_faces(Index k) const {
  CellFaces faces;
  for (Index at = face_starts[k]; at < face_starts[k + 1]; at += face_lists[at] + 1) {
    std::vector<Index>& face = faces.emplace_back();
    for (const int place : std::span(face_lists).subspan(at + 1, face_lists[at]))
      face.push_back(cell(k)[place]);
  }
  return faces;
}

void Mesh::add_polyhedron(const CellFaces& faces) {
  face_starts.resize(types.size() + 1, std::ssize(face_lists));
  std::vector<Index> corners;
  for (const std::vector<Index>& face : faces) {
    face_lists.push_back(static_cast<int>(face.size()));
    for (const Index node : face) {
      face_lists.push_back(static_cast<int>(std::ranges::find(corners, node) - corners.begin()));
      if (face_lists.back() == std::ssize(corners)) corners.push_back(node);
    }
  }
  face_starts.push_back(std::ssize(face_lists));
  add_cell(CellType::polyhedron, corners);
}

void Mesh::clear_cells() {
  types.clear();
  starts = {0};
  nodes.clear();
  face_lists.clear();
  face_starts.clear();
}

Mesh Mesh::without_items() const {
  return {.dimension = dimension,
          .triangulated = triangulated,
          .extrusion = extrusion,
          .thickness = thickness,
          .directions = directions,
          .metric = metric};
}

void Mesh::use_originals() {
  const auto replace = [&](std::vector<Index>& list) {
    for (Index& node : list) node = original(node);
  };
  replace(nodes);
  for (MeshTag& tag : tags) {
    std::ranges::for_each(tag.faces, replace);
    replace(tag.nodes);
  }
}

}  // namespace divfree
