#pragma once

// In a VTK file, the side NAME of a mesh has two arrays, both called side:NAME. The point array is
// 1 on its nodes, which shows it in ParaView. The field array lists its faces, each as a number of
// nodes and then the nodes, because a face may have all its nodes on a side and not belong to it.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "divfree/geometry/mesh.hpp"

namespace divfree {

[[nodiscard]] bool is_side_array(std::string_view array);
/// These two turn the name of a side into that of its arrays, and back.
[[nodiscard]] std::string side_array_name(std::string_view side);
[[nodiscard]] std::string side_of_array(std::string_view array);

/// The field array in which a .vtu file has the side's kind, as the bytes of a word.
[[nodiscard]] inline std::string kind_array_name(const std::string& side_array) {
  return "kind of " + side_array;
}

/// Collects the arrays of a file's sides, and makes tags of them.
class NamedSides {
public:
  /// Adds one piece's arrays, in which the nodes count from `first_point`. A side without a field
  /// array is a tag of nodes.
  void add(const std::string& array, std::span<const double> marks,
           const std::optional<std::vector<double>>& faces, Index first_point);
  /// Notes the kind of side that the file states for an array.
  void state_kind(const std::string& array, const std::string& kind) { sides_[array].kind = kind; }
  /// @throws Error unless the faces of each side have just the marked nodes.
  [[nodiscard]] std::vector<MeshTag> tags(std::span<const Point> points) const;

private:
  struct Arrays {
    std::vector<Index> marked;
    std::vector<std::vector<Index>> faces;
    bool lists_faces = false;
    std::string kind;
  };
  std::map<std::string, Arrays> sides_;
};

}  // namespace divfree
