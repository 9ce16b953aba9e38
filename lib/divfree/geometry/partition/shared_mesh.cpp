#include "divfree/geometry/partition/shared_mesh.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "divfree/base/lockstep.hpp"
#include "divfree/geometry/partition/cell_parcels.hpp"

namespace divfree {

Index number_cells(const Comm& comm, Mesh& portion) {
  const auto [own, total] = number_in_turn(comm, portion.cell_count());
  portion.cell_numbers.resize(comm.size() == 1 ? 0 : own.size());
  std::iota(portion.cell_numbers.begin(), portion.cell_numbers.end(), own.begin);
  return total;
}

MeshDomain share_mesh(const Comm& comm, Mesh portion, Location location, const Shape& shape,
                      const std::map<std::string, Side>& kinds) {
  if (comm.size() == 1) return {std::move(portion), location, shape, kinds};
  static_cast<void>(require_sound_nodes(comm, portion));
  const auto is_periodic = [](const auto& entry) { return entry.second == Side::periodic; };
  if (std::ranges::none_of(kinds, is_periodic)) {
    Mesh part = take_part(comm, portion, kinds, Skin::thin);
    const std::pair sizes(part.nodes.size(), part.copies.size());
    MeshDomain domain(std::move(part), location, shape, kinds);
    // Only now is it known whether cuts, hanging nodes or a file's periodic sides were joined.
    const Mesh& mesh = domain.mesh;
    const bool has_joins =
        !mesh.periods.empty() || sizes != std::pair(mesh.nodes.size(), mesh.copies.size());
    if (!comm.any(has_joins)) return domain;
  }
  return {take_part(comm, portion, kinds, Skin::thick), location, shape, kinds};
}

MeshDomain share_mesh(const Comm& comm, const MeshDomain& whole) {
  return share_mesh(comm, even_portion(comm, whole), whole.location, whole.shape, whole.kinds);
}

std::shared_ptr<const MeshDomain> shared_among(const Comm& comm,
                                               std::shared_ptr<const MeshDomain> domain) {
  if (domain->comm().size() != comm.size())
    in_step(comm, [&] { domain = std::make_shared<const MeshDomain>(share_mesh(comm, *domain)); });
  return domain;
}

Mesh even_portion(const Comm& comm, const MeshDomain& domain) {
  const Mesh& mesh = domain.mesh;
  const HeldItems& nodes = domain.held_nodes();
  const HeldItems& cells = domain.held_cells();
  const Comm& sharing = domain.comm();
  Mesh portion = mesh.without_items();
  for (Index node = 0; node < nodes.size(); ++node)
    portion.points.push_back(domain.given_point(node));
  portion.points =
      concatenate(sharing, nodes.to_slabs({nodes.total(), 1, 1})(std::move(portion.points)));

  // Every rank has all tagged faces and all copies, but not all tagged nodes.
  portion.tags = mesh.tags;
  for (MeshTag& tag : portion.tags) {
    for (std::vector<Index>& face : tag.faces) {
      std::erase_if(face, [&](Index node) { return node < 0 || node >= nodes.size(); });
      for (Index& node : face) node = nodes.number(node);
    }
    std::erase_if(tag.nodes, [&](Index node) { return !nodes.owns(node); });
    for (Index& node : tag.nodes) node = nodes.number(node);
    tag.nodes = concatenate(sharing, std::move(tag.nodes));
  }
  for (const auto& [copy, node] : mesh.copies)
    portion.copies[nodes.number(copy)] = nodes.number(node);

  Parcels<Index> parcels(sharing.size());
  for (Index cell = 0; cell < cells.size(); ++cell) {
    const int rank = even_owner(cells.total(), comm.size(), cells.number(cell));
    if (sharing.size() > 1 && cells.owns(cell)) pack_cell(mesh, cell, parcels[rank]);
    if (sharing.size() == 1 && rank == comm.rank()) pack_cell(mesh, cell, parcels[0]);
  }
  unpack_cells(swap_parcels(sharing, std::move(parcels)), portion);
  return portion;
}

}  // namespace divfree
