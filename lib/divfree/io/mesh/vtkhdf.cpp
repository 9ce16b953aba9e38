#include <algorithm>
#include <numeric>
#include <optional>

#include "divfree/io/hdf5/library.hpp"
#include "divfree/io/mesh/mesh_formats.hpp"
#include "divfree/io/mesh/vtk_cell_numbers.hpp"

namespace divfree {
namespace {

Index sum(const std::vector<Index>& counts) {
  return std::accumulate(counts.begin(), counts.end(), Index{0});
}

[[noreturn]] void refuse_counts() {
  refuse("the numbers of points, cells and connectivity ids do not fit the data. Save it again");
}

/// Lists of numbers in VTK's form: all their items in one dataset, and in another the offsets at
/// which each list starts and the last one ends. Each partition has offsets of its own.
class PartitionedLists {
public:
  PartitionedLists(std::span<const double> offsets, std::span<const double> items)
      : offsets_(whole_numbers(offsets, "the offsets")),
        items_(whole_numbers(items, "the nodes and faces of the cells")) {}

  /// Goes on to the next partition, whose items count some `things` from 0 to below `limit`. Later
  /// checks could not see an item that strays into another partition.
  void next_partition(Index lists, Index items, std::string_view things, Index limit) {
    own_offsets_ = take(offsets_, used_offsets_, lists + 1);
    own_items_ = take(items_, used_items_, items);
    if (own_offsets_.front() != 0 || own_offsets_.back() != items ||
        !std::ranges::is_sorted(own_offsets_))
      refuse("the offsets of the cells do not fit their connectivity. Save the mesh again");
    for (const Index item : own_items_) {
      if (item >= 0 && item < limit) continue;
      refuse("a cell uses {0} {1} of a partition with {2} {0}s. Save the mesh again", things, item,
             limit);
    }
  }

  /// One of the partition's lists, with `first` added to each item.
  [[nodiscard]] std::vector<Index> list(Index k, Index first = 0) const {
    std::vector result(own_items_.begin() + own_offsets_[k],
                       own_items_.begin() + own_offsets_[k + 1]);
    for (Index& item : result) item += first;
    return result;
  }

private:
  static std::span<const Index> take(std::span<const Index> all, Index& used, Index count) {
    if (count > std::ssize(all) - used) refuse_counts();
    used += count;
    return all.subspan(used - count, count);
  }

  std::vector<Index> offsets_, items_;
  Index used_offsets_ = 0, used_items_ = 0;
  std::span<const Index> own_offsets_, own_items_;
};

/// The faces of the polyhedra, and which of them each cell has.
struct Polyhedra {
  std::vector<Index> face_counts, node_counts, use_counts;  ///< For each partition.
  PartitionedLists faces, uses;
};

}  // namespace

void read_vtkhdf(const std::filesystem::path& path, const std::string& tag_array,
                 MeshBuilder& builder) {
  const h5::Id file = h5::open_input(path);
  const h5::Id root(H5Gopen2(file, "VTKHDF", H5P_DEFAULT));
  if (!root.valid()) {
    refuse(
        "there is no group /VTKHDF. Name the XDMF file that describes this one, or its datasets "
        "with --points and --cells");
  }
  // Files in the earliest version of VTKHDF have no Type.
  const std::string type = h5::text_attribute(root, "Type").value_or("UnstructuredGrid");
  if (type != "UnstructuredGrid") {
    refuse("the VTKHDF type is {}. Save the mesh as an UnstructuredGrid", type);
  }
  const auto has = [&](const std::string& name) { return h5::object_kind(root, name).has_value(); };
  const auto read = [&](const std::string& name, std::optional<Index> rows = {}) {
    return read_mesh_dataset(path, "/VTKHDF/" + name, builder, rows);
  };
  const auto read_counts = [&](const std::string& name, std::optional<Index> rows = {}) {
    std::vector<Index> counts = whole_numbers(read(name, rows), "the values of " + name);
    if (counts.empty() || std::ranges::min(counts) < 0) refuse_counts();
    return counts;
  };

  // Every dataset holds the time steps one after another. The mesh is read from the first step.
  const std::vector<Index> points_of_all_steps = read_counts("NumberOfPoints");
  Index parts = std::ssize(points_of_all_steps);
  if (has("Steps/NumberOfParts")) {
    parts = read_counts("Steps/NumberOfParts").front();
  } else if (has("Steps/Values")) {
    parts = ceil_div(parts, std::max<Index>(std::ssize(read("Steps/Values")), 1));
  }
  const auto count_in_parts = [&](const std::string& things) {
    std::vector<Index> counts = read_counts("NumberOf" + things, parts);
    if (std::ssize(counts) != parts) refuse_counts();
    return counts;
  };
  const std::vector<Index> points = count_in_parts("Points");
  const std::vector<Index> cells = count_in_parts("Cells");
  const std::vector<Index> ids = count_in_parts("ConnectivityIds");

  const std::vector<double> coordinates = read("Points", sum(points));
  if (std::ssize(coordinates) != 3 * sum(points)) refuse_counts();
  builder.add_points(coordinates, 3);
  const std::vector<Index> types =
      whole_numbers(read("Types", sum(cells)), "the types of the cells");
  if (std::ssize(types) != sum(cells)) refuse_counts();
  PartitionedLists nodes(read("Offsets", sum(cells) + parts), read("Connectivity", sum(ids)));
  std::optional<Polyhedra> polyhedra;
  if (std::ranges::count(types, VTK_POLYHEDRON) > 0) {
    const std::vector<Index> faces = count_in_parts("Faces");
    const std::vector<Index> face_ids = count_in_parts("FaceConnectivityIds");
    const std::vector<Index> uses = count_in_parts("PolyhedronToFaceIds");
    polyhedra = {
        faces,
        face_ids,
        uses,
        {read("FaceOffsets", sum(faces) + parts), read("FaceConnectivity", sum(face_ids))},
        {read("PolyhedronOffsets", sum(cells) + parts), read("PolyhedronToFaces", sum(uses))}};
  }
  auto cell_type = types.begin();
  for (Index part = 0, first_point = 0; part < parts; first_point += points[part++]) {
    nodes.next_partition(cells[part], ids[part], "node", points[part]);
    if (polyhedra) {
      auto& [face_counts, node_counts, use_counts, faces, uses] = *polyhedra;
      faces.next_partition(face_counts[part], node_counts[part], "node", points[part]);
      uses.next_partition(cells[part], use_counts[part], "face", face_counts[part]);
    }
    for (Index cell = 0; cell < cells[part]; ++cell, ++cell_type) {
      if (!polyhedra || *cell_type != VTK_POLYHEDRON) {
        builder.add_cell(static_cast<int>(*cell_type), nodes.list(cell, first_point));
        continue;
      }
      CellFaces faces;
      for (const Index face : polyhedra->uses.list(cell))
        faces.push_back(polyhedra->faces.list(face, first_point));
      builder.add_polyhedron(std::move(faces));
    }
  }

  builder.tag_from_arrays(tag_array, [&](Centre centre, const std::string& name) {
    const bool on_nodes = centre == Centre::node;
    const std::string dataset = (on_nodes ? "PointData/" : "CellData/") + name;
    return has(dataset) ? std::optional(read(dataset, sum(on_nodes ? points : cells)))
                        : std::nullopt;
  });
  const h5::Id point_data(H5Gopen2(root, "PointData", H5P_DEFAULT));
  for (const std::string& name :
       point_data.valid() ? h5::children(point_data) : std::vector<std::string>()) {
    if (!is_side_array(name)) continue;
    const std::string faces = "FieldData/" + name;
    builder.named_sides().add(name, read("PointData/" + name, sum(points)),
                              has(faces) ? std::optional(read(faces)) : std::nullopt, 0);
    if (!has(faces)) continue;
    const h5::Id array(H5Oopen(root, faces.c_str(), H5P_DEFAULT));
    builder.named_sides().state_kind(name, h5::text_attribute(array, "kind").value_or(""));
  }
}

}  // namespace divfree
