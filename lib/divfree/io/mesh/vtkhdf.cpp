#include <numeric>

#include "divfree/io/hdf5/library.hpp"
#include "divfree/io/mesh/mesh_formats.hpp"

namespace divfree {
namespace {

Index sum(const std::vector<Index>& counts) {
  return std::accumulate(counts.begin(), counts.end(), Index{0});
}

[[noreturn]] void refuse_counts() {
  refuse("the numbers of points, cells and connectivity ids do not fit the data. Save it again");
}

/// Removes one partition's `count` values from the front of `rest`, and returns them.
std::span<const double> take(std::span<const double>& rest, Index count) {
  if (count < 0 || count > std::ssize(rest)) refuse_counts();
  const auto share = rest.first(count);
  rest = rest.subspan(count);
  return share;
}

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
  const std::vector<Index> points = read_counts("NumberOfPoints", parts);
  const std::vector<Index> cells = read_counts("NumberOfCells", parts);
  const std::vector<Index> ids = read_counts("NumberOfConnectivityIds", parts);
  for (const auto* counts : {&points, &cells, &ids}) {
    if (std::ssize(*counts) != parts) refuse_counts();
  }

  const std::vector<double> coordinates = read("Points", sum(points));
  if (std::ssize(coordinates) != 3 * sum(points)) refuse_counts();
  builder.add_points(coordinates, 3);
  const std::vector<double> all_types = read("Types", sum(cells));
  const std::vector<double> all_offsets = read("Offsets", sum(cells) + parts);
  const std::vector<double> all_nodes = read("Connectivity", sum(ids));
  std::span types(all_types);
  std::span offsets(all_offsets);
  std::span nodes(all_nodes);
  for (Index part = 0, first_point = 0; part < parts; first_point += points[part++]) {
    const auto own_nodes = take(nodes, ids[part]);
    // Later checks cannot see an index that strays into another partition.
    for (const double node : own_nodes) {
      if (0 <= node && node < static_cast<double>(points[part])) continue;
      refuse("a cell uses node {} of a partition with {} nodes. Save the mesh again", node,
             points[part]);
    }
    add_vtk_cells(take(types, cells[part]), take(offsets, cells[part] + 1), own_nodes, first_point,
                  builder);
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
  }
}

}  // namespace divfree
