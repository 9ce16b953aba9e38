#include "divfree/geometry/partition/cell_parcels.hpp"

#include <algorithm>
#include <span>

#include "divfree/geometry/partition/mesh_part.hpp"

namespace divfree {
namespace {

/// A cell's four leading words, which its nodes and its list of faces follow.
struct PackedCell {
  const Index* words;

  [[nodiscard]] Index number() const { return words[0]; }
  [[nodiscard]] CellType type() const { return static_cast<CellType>(words[1]); }
  [[nodiscard]] std::span<const Index> nodes() const { return {words + 4, words + 4 + words[2]}; }
  [[nodiscard]] std::span<const Index> face_list() const { return {words + 4 + words[2], end()}; }
  [[nodiscard]] const Index* end() const { return words + 4 + words[2] + words[3]; }
};

}  // namespace

void pack_cell(const Mesh& mesh, Index cell, std::vector<Index>& parcel) {
  const Range faces = mesh.types[cell] == CellType::polyhedron
                          ? Range{mesh.face_starts[cell], mesh.face_starts[cell + 1]}
                          : Range();
  parcel.insert(parcel.end(), {mesh.cell_number(cell), static_cast<Index>(mesh.types[cell]),
                               std::ssize(mesh.cell(cell)), faces.size()});
  for (const Index node : mesh.cell(cell))
    parcel.push_back(mesh.part ? mesh.part->nodes.number(node) : node);
  parcel.insert(parcel.end(), mesh.face_lists.begin() + faces.begin,
                mesh.face_lists.begin() + faces.end);
}

void unpack_cells(const Parcels<Index>& parcels, Mesh& mesh) {
  std::vector<PackedCell> cells;
  std::vector<Index> ends{0};
  for (const std::vector<Index>& parcel : parcels) {
    for (PackedCell cell{parcel.data()}; cell.words != parcel.data() + parcel.size();
         cell = {cell.end()})
      cells.push_back(cell);
    ends.push_back(std::ssize(cells));
  }
  const auto start = [&](std::size_t k) {
    return cells.begin() + ends[std::min(k, parcels.size())];
  };
  for (std::size_t run = 1; run < parcels.size(); run *= 2) {
    for (std::size_t k = 0; k < parcels.size(); k += 2 * run)
      std::ranges::inplace_merge(start(k), start(k + run), start(k + 2 * run), {},
                                 &PackedCell::number);
  }
  cells.erase(std::ranges::unique(cells, {}, &PackedCell::number).begin(), cells.end());

  mesh.clear_cells();
  mesh.cell_numbers.clear();
  std::size_t nodes = 0;
  for (const PackedCell& cell : cells) nodes += cell.nodes().size();
  mesh.nodes.reserve(nodes);
  mesh.starts.reserve(cells.size() + 1);
  mesh.cell_numbers.reserve(cells.size());
  for (const PackedCell& cell : cells) {
    if (cell.type() == CellType::polyhedron) {
      mesh.face_starts.resize(mesh.types.size() + 1, std::ssize(mesh.face_lists));
      for (const Index word : cell.face_list()) mesh.face_lists.push_back(static_cast<int>(word));
      mesh.face_starts.push_back(std::ssize(mesh.face_lists));
    }
    mesh.add_cell(cell.type(), cell.nodes());
    mesh.cell_numbers.push_back(cell.number());
  }
}

void gather_cells(const Comm& comm, Mesh& portion) {
  if (comm.size() == 1) return;
  std::vector<Index> parcel;
  for (Index cell = 0; cell < portion.cell_count(); ++cell) pack_cell(portion, cell, parcel);
  Parcels<Index> all;
  all.push_back(concatenate(comm, std::move(parcel)));
  unpack_cells(all, portion);
  portion.cell_numbers = {};
}

void keep_portion(const Comm& comm, Mesh& whole) {
  if (comm.size() == 1) return;
  Parcels<Index> kept(1);
  const Range cells = even_share(whole.cell_count(), comm.size(), comm.rank());
  for (Index cell = cells.begin; cell < cells.end; ++cell) pack_cell(whole, cell, kept[0]);
  unpack_cells(kept, whole);
}

}  // namespace divfree
