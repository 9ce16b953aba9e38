#include "divfree/io/mesh/mesh_formats.hpp"

#include <cctype>

#include "divfree/io/hdf5/whole_read.hpp"

namespace divfree {

std::vector<double> read_mesh_dataset(const std::filesystem::path& file, const std::string& path,
                                      MeshBuilder& builder, std::optional<Index> rows) {
  const h5::Id input = h5::open_input(file);
  const h5::Id dataset(H5Dopen2(input, path.c_str(), H5P_DEFAULT));
  if (!dataset.valid()) {
    refuse("the dataset {} is missing from '{}'. Save the mesh again", path, file.string());
  }
  const StoredArray array = h5::inspect(dataset, file, path);
  builder.add_file(file);
  for (const auto& part : array.parts) builder.add_file(part);
  h5::Box box{std::vector<Index>(array.shape.size()), array.shape};
  if (rows && !box.count.empty()) box.count[0] = std::min(box.count[0], *rows);
  std::vector<double> values = h5::read_whole(dataset, array, box);
  h5::unpack(array, values);
  return values;
}

void add_vtk_cells(std::span<const double> types, std::span<const double> offsets,
                   std::span<const double> connectivity, Index first_point, MeshBuilder& builder) {
  const std::vector<Index> starts = whole_numbers(offsets, "the offsets");
  std::vector<Index> nodes = whole_numbers(connectivity, "the nodes of the cells");
  if (starts.size() != types.size() + 1 || starts.front() != 0 ||
      starts.back() != std::ssize(nodes) || !std::ranges::is_sorted(starts)) {
    refuse("the offsets of the cells do not fit their connectivity. Save the mesh again");
  }
  for (Index& node : nodes) node += first_point;
  for (std::size_t k = 0; k < types.size(); ++k) {
    builder.add_cell(static_cast<int>(whole_number(types[k], "the types of the cells")),
                     std::span(nodes).subspan(starts[k], starts[k + 1] - starts[k]));
  }
}

}  // namespace divfree
