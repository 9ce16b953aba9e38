#include "divfree/io/mesh/mesh_formats.hpp"

#include "divfree/io/mesh/dataset_stream.hpp"

namespace divfree {

NumberStream open_mesh_dataset(const std::filesystem::path& file, const std::string& path,
                               MeshBuilder& builder, std::optional<Index> rows) {
  const h5::Id input = h5::open_input(file);
  h5::Id dataset(H5Dopen2(input, path.c_str(), H5P_DEFAULT));
  if (!dataset.valid()) {
    refuse("the dataset {} is missing from '{}'. Save the mesh again", path, file.string());
  }
  const StoredArray array = h5::inspect(dataset, file, path);
  builder.add_file(file);
  for (const auto& part : array.parts) builder.add_file(part);
  return stream_dataset(std::move(dataset), array,
                        {0, rows.value_or(std::numeric_limits<Index>::max())},
                        builder.portion() ? builder.portion()->parts : countless_parts);
}

}  // namespace divfree
