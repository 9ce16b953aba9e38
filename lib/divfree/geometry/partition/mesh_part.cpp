#include "divfree/geometry/partition/mesh_part.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "divfree/base/lists.hpp"
#include "divfree/base/scramble.hpp"
#include "divfree/geometry/partition/bisection.hpp"
#include "divfree/geometry/partition/cell_parcels.hpp"
#include "divfree/geometry/polytopes.hpp"
#include "divfree/geometry/simplices.hpp"

namespace divfree {
namespace {

/// For each node, the exclusive or of a hash of every face that it is on. Each inner face comes
/// twice, so that is 0 inside the mesh. It is right for the nodes whose cells are all there.
std::vector<std::uint64_t> face_parities(const Mesh& mesh) {
  std::vector<std::uint64_t> parities(mesh.points.size());
  const auto add = [&](std::span<const Index> nodes, Index left_out) {
    std::uint64_t sum = 0;
    for (const Index node : nodes) sum += node == left_out ? 0 : scramble(node);
    for (const Index node : nodes) parities[node] ^= node == left_out ? 0 : scramble(sum);
  };
  const auto add_simplex = [&](std::span<const Index> corners) {
    for (const Index opposite : corners) add(corners, opposite);
  };
  if (std::ranges::count(mesh.types, CellType::polyhedron) > 0) {
    for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
      for (const std::vector<Index>& face : cell_faces(mesh, cell)) add(face, -1);
    }
  } else if (std::ssize(mesh.nodes) == (mesh.dimension + 1) * mesh.cell_count()) {
    for (Index cell = 0; cell < mesh.cell_count(); ++cell) add_simplex(mesh.cell(cell));
  } else {
    for (const Simplex& simplex : split_cells(mesh, false))
      add_simplex(std::span(simplex.nodes).first(mesh.dimension + 1));
  }
  return parities;
}

/// The nodes of the skin that need not be on the boundary. Each tag has one there at least, so that
/// every rank knows of it.
std::vector<Index> named_nodes(const Mesh& mesh, const std::map<std::string, Side>& kinds) {
  const auto holds_values = [&](const std::string& name) {
    // The name of an axis stands for both its sides.
    return std::ranges::any_of(kinds, [&](const auto& entry) {
      return entry.second != Side::open &&
             (entry.first == name || entry.first + '-' == name || entry.first + '+' == name);
    });
  };
  std::vector<Index> nodes;
  for (const MeshTag& tag : mesh.tags) {
    for (const std::vector<Index>& face : tag.faces)
      nodes.insert(nodes.end(), face.begin(), face.end());
    if (tag.nodes.empty()) continue;
    nodes.insert(
        nodes.end(), tag.nodes.begin(),
        std::ranges::any_of(tag.names, holds_values) ? tag.nodes.end() : tag.nodes.begin() + 1);
  }
  for (const auto& [copy, node] : mesh.copies) nodes.insert(nodes.end(), {copy, node});
  std::erase_if(nodes, [&](Index node) { return node < 0 || node >= mesh.node_count(); });
  return nodes;
}

/// Collects the cells of a part, still with the node numbers of the whole mesh.
class PartCollector {
public:
  /// Sends each cell to the owners of its nodes.
  PartCollector(const Comm& comm, const Mesh& portion)
      : comm_(comm),
        owners_(share_by_bisection(comm, portion.points)),
        home_{.dimension = portion.dimension, .points = portion.points},
        parcels_(comm.size()) {
    // Growing the parcels would touch twice their memory.
    std::vector<std::size_t> words(comm.size());
    for (const Index node : portion.nodes) words[owners_[node]] += 3;
    for (int rank = 0; rank < comm.size(); ++rank) parcels_[rank].reserve(words[rank]);
    std::vector<Index> latest(comm.size(), -1);
    for (Index cell = 0; cell < portion.cell_count(); ++cell) {
      for (const Index node : portion.cell(cell)) {
        if (std::exchange(latest[owners_[node]], cell) != cell)
          pack_cell(portion, cell, parcels_[owners_[node]]);
      }
    }
    parcels_ = swap_parcels(comm, std::move(parcels_));
    unpack_cells(parcels_, home_);
    for (const int owner : owners_) is_surrounded_.push_back(owner == comm.rank());
    note_rim(home_);
  }

  /// The nodes of the whole boundary.
  [[nodiscard]] std::vector<Index> boundary_nodes() const {
    std::vector<Index> own;
    comm_.fail_together([&] {
      const std::vector<std::uint64_t> parities = face_parities(home_);
      for (Index node = 0; node < std::ssize(parities); ++node) {
        if (owners_[node] == comm_.rank() && parities[node] != 0) own.push_back(node);
      }
    });
    return concatenate(comm_, std::move(own));
  }

  /// Adds the overlap, and `skin_layers` layers round the nodes of the skin.
  void add_layers(const std::vector<Index>& skin, int skin_layers) {
    const Lists cells_at(std::ssize(owners_), [&](const auto& add) {
      for (Index cell = 0; cell < home_.cell_count(); ++cell) {
        for (const Index node : home_.cell(cell)) {
          if (owners_[node] == comm_.rank()) add(node, cell);
        }
      }
    });
    // The first layer of the overlap is there already.
    for (int left = std::max(overlap - 1, skin_layers); left > 0; --left) {
      std::vector<Index> nodes = left < overlap ? std::exchange(rim_, {}) : std::vector<Index>();
      if (left == skin_layers) nodes.insert(nodes.end(), skin.begin(), skin.end());
      fetch_cells(nodes, cells_at);
    }
  }

  /// Counts the nodes afresh, and takes the rest of the part from the portion.
  [[nodiscard]] Mesh finish(const Mesh& portion) && {
    home_ = {};
    Mesh mesh = portion.without_items();
    unpack_cells(std::exchange(parcels_, {}), mesh);
    std::vector<int> cell_owners(mesh.cell_count());
    for (Index cell = 0; cell < mesh.cell_count(); ++cell)
      cell_owners[cell] = owners_[mesh.cell(cell)[0]];

    std::vector<bool> is_held = is_surrounded_;
    for (const Index node : mesh.nodes) is_held[node] = true;
    std::vector<Index> held_as(owners_.size(), -1);
    std::vector<Index> numbers;
    std::vector<int> node_owners;
    MeshPart part;
    for (Index node = 0; node < std::ssize(owners_); ++node) {
      if (!is_held[node]) continue;
      held_as[node] = std::ssize(numbers);
      numbers.push_back(node);
      node_owners.push_back(owners_[node]);
      part.is_surrounded.push_back(is_surrounded_[node]);
      mesh.points.push_back(portion.points[node]);
    }
    const auto renumber = [&](std::vector<Index>& nodes) {
      for (Index& node : nodes) node = node < 0 || node >= std::ssize(held_as) ? -1 : held_as[node];
    };
    renumber(mesh.nodes);
    mesh.tags = portion.tags;
    for (MeshTag& tag : mesh.tags) {
      std::ranges::for_each(tag.faces, renumber);
      renumber(tag.nodes);
      std::erase(tag.nodes, -1);
      tag.nodes.shrink_to_fit();
    }
    for (const auto& [copy, node] : portion.copies) mesh.copies[held_as[copy]] = held_as[node];

    part.nodes = {comm_, std::ssize(owners_), std::move(numbers), std::move(node_owners)};
    part.cells = {comm_, number_in_turn(comm_, portion.cell_count()).second, mesh.cell_numbers,
                  std::move(cell_owners)};
    mesh.part = std::make_shared<const MeshPart>(std::move(part));
    return mesh;
  }

private:
  void note_rim(const Mesh& cells) {
    std::ranges::copy_if(cells.nodes, std::back_inserter(rim_),
                         [&](Index node) { return !is_surrounded_[node]; });
  }

  /// Asks the owners of some nodes for all the cells there.
  void fetch_cells(const std::vector<Index>& nodes, const Lists& cells_at) {
    Parcels<Index> parcels(comm_.size());
    for (const Index node : nodes) {
      if (!is_surrounded_[node]) parcels[owners_[node]].push_back(node);
      is_surrounded_[node] = true;
    }
    parcels = swap_parcels(comm_, std::move(parcels));
    for (std::vector<Index>& parcel : parcels) {
      std::vector<Index> cells;
      for (const Index node : std::exchange(parcel, {}))
        cells.insert(cells.end(), cells_at[node].begin(), cells_at[node].end());
      make_distinct(cells);
      for (const Index cell : cells) pack_cell(home_, cell, parcel);
    }
    parcels = swap_parcels(comm_, std::move(parcels));
    Mesh fetched;
    unpack_cells(parcels, fetched);
    note_rim(fetched);
    std::ranges::move(parcels, std::back_inserter(parcels_));
  }

  const Comm& comm_;
  std::vector<int> owners_;  ///< Of each node.
  Mesh home_;                ///< The cells at this rank's own nodes.
  Parcels<Index> parcels_;   ///< All the cells so far. Some are there twice.
  std::vector<bool> is_surrounded_;
  std::vector<Index> rim_;  ///< Nodes of those cells that may lack others.
};

}  // namespace

Mesh take_part(const Comm& comm, const Mesh& portion, const std::map<std::string, Side>& kinds,
               Skin skin) {
  PartCollector collector(comm, portion);
  std::vector<Index> skin_nodes = collector.boundary_nodes();
  std::ranges::copy(named_nodes(portion, kinds), std::back_inserter(skin_nodes));
  collector.add_layers(skin_nodes, skin == Skin::thick ? overlap : 1);
  return std::move(collector).finish(portion);
}

}  // namespace divfree
