#include "divfree/io/mesh/named_sides.hpp"

#include <cctype>
#include <charconv>
#include <set>

#include "divfree/base/error.hpp"
#include "divfree/io/mesh/mesh_builder.hpp"

namespace divfree {
namespace {

constexpr std::string_view prefix = "side:";

[[noreturn]] void refuse_side(const std::string& array) {
  refuse(
      "the faces in the field array '{}' do not fit the point array of that name, as when a mesh "
      "is cut or renumbered. Use the file as it was first written, or remove the two arrays",
      array);
}

}  // namespace

bool is_side_array(std::string_view array) {
  return array.starts_with(prefix) && array.size() > prefix.size();
}

std::string side_array_name(std::string_view side) {
  std::string array(prefix);
  for (const unsigned char c : side) {
    const bool is_plain = std::isalnum(c) != 0 || c == '_' || c == '-' || c == '+';
    array += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return array;
}

std::string side_of_array(std::string_view array) {
  std::string side;
  for (std::size_t k = prefix.size(); k < array.size(); ++k) {
    const char* digits = array.data() + k + 1;
    unsigned char code = 0;
    const bool is_coded = array[k] == '%' && k + 2 < array.size() &&
                          std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
    side += is_coded ? static_cast<char>(code) : array[k];
    if (is_coded) k += 2;
  }
  return side;
}

void NamedSides::add(const std::string& array, std::span<const double> marks,
                     const std::optional<std::vector<double>>& faces, Index first_point) {
  Arrays& side = sides_[array];
  for (Index node = 0; node < std::ssize(marks); ++node) {
    if (marks[node] != 0) side.marked.push_back(first_point + node);
  }
  if (!faces) return;
  side.lists_faces = true;
  const std::vector<Index> list = whole_numbers(*faces, "the faces of " + array);
  for (auto next = list.begin(); next != list.end();) {
    const Index size = *next++;
    if (size < 2 || size > list.end() - next) refuse_side(array);
    for (Index& node : side.faces.emplace_back(next, next + size)) {
      if (node < 0 || node >= std::ssize(marks)) refuse_side(array);
      node += first_point;
    }
    next += size;
  }
}

std::vector<MeshTag> NamedSides::tags(std::span<const Point> points) const {
  std::vector<MeshTag> tags;
  for (const auto& [array, side] : sides_) {
    // Pieces repeat the nodes that they share, so nodes are compared by their places.
    const auto add_places = [&](std::span<const Index> nodes, std::set<Point>& to) {
      for (const Index node : nodes) {
        if (node >= std::ssize(points)) refuse_side(array);
        to.insert(points[node]);
      }
    };
    std::set<Point> marked;
    std::set<Point> on_faces;
    add_places(side.marked, marked);
    for (const std::vector<Index>& face : side.faces) add_places(face, on_faces);
    if (side.lists_faces && marked != on_faces) refuse_side(array);
    if (marked.empty()) continue;
    tags.push_back(
        {.names = {side_of_array(array)}, .faces = side.faces, .stated_kind = side.kind});
    if (!side.lists_faces) tags.back().nodes = side.marked;
  }
  return tags;
}

}  // namespace divfree
