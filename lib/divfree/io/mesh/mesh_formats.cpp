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

}  // namespace divfree
