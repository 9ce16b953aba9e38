#include <map>

#include "divfree/base/error.hpp"
#include "divfree/io/documents/joined_pieces.hpp"
#include "divfree/io/mesh/mesh_formats.hpp"

namespace divfree {
namespace {

using namespace documents;

/// The two arrays of a named side, with the node numbers of the joined mesh.
struct SideArrays {
  std::vector<double> marks;
  std::optional<std::vector<double>> faces;
};

/// Each face is its number of nodes, and then the nodes.
void append_faces(const std::string& name, const std::vector<double>& faces,
                  const std::vector<Index>& places, std::vector<double>& joined) {
  Index left = 0;
  for (const Index entry : whole_numbers(faces, "the faces of " + name)) {
    const bool is_size = left == 0;
    if (entry < 0 || (!is_size && entry >= std::ssize(places)))
      refuse("the faces in '{}' have node {}, which is not there. Remove the array", name, entry);
    joined.push_back(static_cast<double>(is_size ? entry : places[entry]));
    left = is_size ? entry : left - 1;
  }
}

void add_named_sides(const VtkStep& step, const JoinedRows& nodes, MeshBuilder& builder) {
  std::map<std::string, SideArrays> sides;
  step.for_each_piece([&](const VtkFile& file, pugi::xml_node piece, std::size_t number) {
    const std::vector<Index> places = nodes.of_piece.at(number).places();
    for (const pugi::xml_node array : piece.child("PointData").children()) {
      const std::string name = array.attribute("Name").value();
      if (places.empty() || !is_side_array(name)) continue;
      SideArrays& side = sides[name];
      side.marks.resize(nodes.places);
      const std::vector<double> marks = file.values(array, std::ssize(places));
      for (std::size_t k = 0; k < places.size(); ++k) {
        if (marks[k] != 0) side.marks[places[k]] = 1;
      }
      if (const auto faces = file.field_values(name))
        append_faces(name, *faces, places, side.faces ? *side.faces : side.faces.emplace());
      if (const auto bytes = file.field_values(kind_array_name(name))) {
        std::string kind;
        for (const Index byte : whole_numbers(*bytes, "the kind of " + name))
          kind += static_cast<char>(byte);
        builder.named_sides().state_kind(name, kind);
      }
    }
  });
  for (const auto& [name, side] : sides) builder.named_sides().add(name, side.marks, side.faces, 0);
}

}  // namespace

void read_vtu(const std::filesystem::path& path, const std::string& tag_array,
              MeshBuilder& builder) {
  const VtkStep step = list_steps(path).front();
  for (const VtkStep::Part& part : step.parts) {
    builder.add_file(part.file);
    for (const std::filesystem::path& piece : part.pieces) builder.add_file(piece);
  }
  const Joining joining = join_pieces(step, builder);
  builder.tag_from_arrays(tag_array, [&](Centre centre, const std::string& name) {
    if (centre == Centre::node) return step.gather(name, centre, joining.nodes);
    const JoinedRows& faces = joining.by_dimension.at(joining.dimension - 1);
    std::optional<std::vector<double>> values = step.gather(name, centre, faces);
    const Index components = values ? std::ssize(*values) / faces.places : 1;
    require_tag_count(name, components * builder.cell_count(), builder.cell_count(), centre);
    return values;
  });
  add_named_sides(step, joining.nodes, builder);
}

}  // namespace divfree
