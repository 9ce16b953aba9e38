// This reader exists because Gmsh's own library is unsuitable. From version 2 files it drops unused
// nodes, which would shift every later value of a field. It also merges physical groups that share
// an entity.

#include "divfree/base/error.hpp"
#include "divfree/io/mesh/gmsh_element.hpp"
#include "divfree/io/mesh/gmsh_input.hpp"
#include "divfree/io/mesh/gmsh_selection.hpp"
#include "divfree/io/mesh/mesh_formats.hpp"

namespace divfree {
namespace {

class GmshReader {
public:
  GmshReader(const std::filesystem::path& path, MeshBuilder& builder)
      : in_(path),
        builder_(builder),
        selection_(builder.portion(), std::filesystem::file_size(path)) {}

  void read() {
    for (std::string_view name; !(name = in_.next_section()).empty(); in_.end_section()) {
      if (name == "PhysicalNames") {
        read_names();
      } else if (name == "Entities" || name == "PartitionedEntities") {
        read_entities(name != "Entities");
      } else if (name == "Nodes" || name == "ParametricNodes") {
        in_.is_version_2() ? read_nodes_2(name != "Nodes") : read_nodes_4();
      } else if (name == "Elements") {
        element_sections_.push_back(in_.position());
        read_elements();
      } else {
        in_.skip_section();
      }
    }
    if (selection_.choose()) {
      for (const Index position : element_sections_) {
        in_.return_to(position, "Elements");
        read_elements();
      }
    }
    builder_.set_dimension(selection_.dimension());
    add_points();
    add_cells();
  }

private:
  struct Node {
    Index tag;
    Point point;
  };
  struct Element {
    Index tag;
    const GmshElement* type;
    Index first_node;
    const std::vector<Index>* groups;
  };

  void skip_integers(Index count) {
    for (; count > 0; --count) in_.integer();
  }
  void skip_reals(Index count) {
    for (; count > 0; --count) in_.real();
  }
  Point read_point() { return {in_.real(), in_.real(), in_.real()}; }
  /// Version 2 starts its sections with a line of text, even in binary files.
  Index read_count_2() {
    const auto count = in_.text<Index>();
    in_.rest_of_line();
    return count;
  }
  Index read_block_count_4() {
    const Index blocks = in_.size();
    // The total number of items and their lowest and highest tags are not needed.
    for (int k = 0; k < 3; ++k) in_.size();
    return blocks;
  }

  void read_names() {
    for (auto left = in_.text<Index>(); left > 0; --left) {
      const int dimension = in_.text<int>();
      const auto number = in_.text<Index>();
      std::string_view name = in_.rest_of_line();
      name.remove_prefix(std::min(name.find_first_not_of(" \t\""), name.size()));
      name = name.substr(0, name.find_last_not_of(" \t\"\r\n") + 1);
      builder_.name_tag(dimension, number, std::string(name));
    }
  }

  void read_entities(bool partitioned) {
    if (partitioned) {
      in_.size();
      for (Index ghosts = in_.size(); ghosts > 0; --ghosts) skip_integers(2);
    }
    const std::array counts{in_.size(), in_.size(), in_.size(), in_.size()};
    for (int dimension = 0; dimension < 4; ++dimension) {
      for (Index left = counts.at(dimension); left > 0; --left) {
        std::vector<Index>& groups = groups_[{dimension, in_.integer()}];
        // A seam between partitions inherits the groups of the region that it cuts.
        const bool is_seam = partitioned && in_.integer() != dimension;
        if (partitioned) {
          in_.integer();
          skip_integers(in_.size());
        }
        // A point has its coordinates here, and any other entity has its bounding box.
        skip_reals(dimension == 0 ? 3 : 6);
        for (Index k = in_.size(); k > 0; --k) groups.push_back(in_.integer());
        if (is_seam) groups.clear();
        if (dimension > 0) skip_integers(in_.size());
      }
    }
  }

  void read_nodes_2(bool parametric) {
    for (Index left = read_count_2(); left > 0; --left) {
      nodes_.push_back({in_.size(), read_point()});
      if (!parametric) continue;
      const Index dimension = in_.integer();
      in_.integer();
      skip_reals(dimension % 3);  // Only curves and surfaces have parameters.
    }
  }

  void read_nodes_4() {
    for (Index blocks = read_block_count_4(); blocks > 0; --blocks) {
      const Index dimension = in_.integer();
      in_.integer();
      const bool parametric = in_.integer() != 0;
      const std::size_t first = nodes_.size();
      for (Index left = in_.size(); left > 0; --left) nodes_.push_back({in_.size(), {}});
      for (Node& node : std::span(nodes_).subspan(first)) {
        node.point = read_point();
        if (parametric) skip_reals(dimension);
      }
    }
  }

  void read_element(Index tag, const GmshElement& type, const std::vector<Index>& groups) {
    const auto read_nodes = [&](std::vector<Index>& to) {
      for (std::size_t k = 0; k < type.order.size(); ++k) to.push_back(in_.size());
    };
    switch (selection_.use_of(tag, type.dimension)) {
      case GmshSelection::Use::none:
        for (std::size_t k = 0; k < type.order.size(); ++k) in_.size();
        break;
      case GmshSelection::Use::precedes:
        preceding_nodes_.clear();
        read_nodes(preceding_nodes_);
        break;
      case GmshSelection::Use::kept:
        elements_.push_back({tag, &type, std::ssize(element_nodes_), &groups});
        read_nodes(element_nodes_);
    }
  }

  void read_elements() { in_.is_version_2() ? read_elements_2() : read_elements_4(); }

  void read_elements_2() {
    Index type = 0;
    Index labels = 0;
    Index left_in_block = 0;
    for (Index left = read_count_2(); left > 0; --left) {
      // Binary files give the type and the number of labels once for a run of elements.
      if (in_.is_binary() && left_in_block-- == 0) {
        type = in_.integer();
        left_in_block = in_.integer() - 1;
        labels = in_.integer();
      }
      const Index tag = in_.size();
      if (!in_.is_binary()) {
        type = in_.integer();
        labels = in_.integer();
      }
      const Index group = labels > 0 ? in_.integer() : 0;
      if (labels > 1) skip_integers(labels - 1);
      read_element(tag, gmsh_element(type),
                   groups_.try_emplace({-1, group}, 1, group).first->second);
    }
  }

  void read_elements_4() {
    for (Index blocks = read_block_count_4(); blocks > 0; --blocks) {
      const Index dimension = in_.integer();
      const std::vector<Index>& groups = groups_[{dimension, in_.integer()}];
      const GmshElement& type = gmsh_element(in_.integer());
      for (Index left = in_.size(); left > 0; --left) read_element(in_.size(), type, groups);
    }
  }

  /// Version 4.1 lists nodes and elements entity by entity, so they are sorted by their tags to
  /// restore their order.
  void add_points() {
    std::ranges::sort(nodes_, {}, &Node::tag);
    const auto twin = std::ranges::adjacent_find(nodes_, {}, &Node::tag);
    if (twin != nodes_.end()) refuse("two nodes have the tag {}. Renumber them", twin->tag);
    for (const Node& node : nodes_) builder_.add_points(node.point, 3);
  }

  [[nodiscard]] Index position(Index tag) const {
    if (0 < tag && tag <= std::ssize(nodes_) && nodes_[tag - 1].tag == tag) return tag - 1;
    const auto found = std::ranges::lower_bound(nodes_, tag, {}, &Node::tag);
    if (found == nodes_.end() || found->tag != tag) {
      refuse("an element uses node {}, which is not in $Nodes. Save the mesh again", tag);
    }
    return found - nodes_.begin();
  }

  void add_cells() {
    if (!std::ranges::is_sorted(elements_, {}, &Element::tag))
      std::ranges::stable_sort(elements_, {}, &Element::tag);
    std::array<std::span<const Index>, 4> previous;  // For each dimension.
    previous.at(builder_.dimension()) = preceding_nodes_;
    std::vector<Index> nodes;
    Index face = 0;
    for (const auto& [tag, type, first_node, groups] : elements_) {
      const std::span<const Index> listed(&element_nodes_[first_node], type->order.size());
      const bool is_face = type->dimension == builder_.dimension() - 1;
      // Version 2 repeats an element for each of its physical groups.
      if (!in_.is_version_2() || !std::ranges::equal(listed, previous.at(type->dimension))) {
        nodes.clear();
        for (const int k : type->order) nodes.push_back(position(listed[k]));
        const CellPlace place = builder_.add_cell(type->vtk_type, nodes);
        if (is_face) face = place.number;
      }
      previous.at(type->dimension) = listed;
      for (const Index group : *groups) {
        // The sign of a group's number gives only the orientation.
        if (is_face && group != 0) builder_.tag_face(face, std::abs(static_cast<double>(group)));
      }
    }
  }

  GmshInput in_;
  MeshBuilder& builder_;
  GmshSelection selection_;
  std::vector<Index> element_sections_;  ///< Their positions in the file.
  /// The physical groups of each entity, by dimension and tag. In version 2, each element names one
  /// group itself, which is stored here under the dimension −1.
  std::map<std::pair<Index, Index>, std::vector<Index>> groups_;
  std::vector<Node> nodes_;
  std::vector<Element> elements_;
  std::vector<Index> element_nodes_;
  std::vector<Index> preceding_nodes_;  ///< Those of the cell just before the portion.
};

}  // namespace

void read_gmsh(const std::filesystem::path& path, MeshBuilder& builder) {
  GmshReader(path, builder).read();
}

}  // namespace divfree
