#include "divfree/io/hdf5/tiles.hpp"

#include <algorithm>
#include <utility>

namespace divfree::h5 {

std::vector<Index> tile_shape(std::vector<Index> chunk, const std::vector<Index>& extents) {
  constexpr Index tile_values = Index{1} << 19;
  // Short rows are slow to read from a dataset without chunks, so whole rows are worth more memory.
  constexpr Index row_values = Index{1} << 22;
  for (std::size_t a = chunk.size(); a-- > 0;) {
    const Index room = (a + 1 == chunk.size() ? row_values : tile_values) / Box{{}, chunk}.size();
    chunk[a] *= std::max<Index>(std::min(room, ceil_div(extents[a], chunk[a])), 1);
  }
  return chunk;
}

std::vector<Box> cut_into_tiles(const Box& box, const std::vector<Index>& tile) {
  std::vector<Box> parts{box};
  for (std::size_t a = 0; a < tile.size(); ++a) {
    const Index end = box.start[a] + box.count[a];
    for (Box& part : std::exchange(parts, {})) {
      for (; part.start[a] < end; part.start[a] += part.count[a]) {
        part.count[a] = std::min(tile[a] - part.start[a] % tile[a], end - part.start[a]);
        parts.push_back(part);
      }
    }
  }
  return parts;
}

Id create_in_memory(const StatusCheck& check) {
  constexpr std::size_t growth_bytes = 1 << 20;
  static Index created = 0;
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_core(access, growth_bytes, false);
  // HDF5 wants a name that no other file has, and none can lie below a device.
  const std::string name = fmt::format("/dev/null/{}", ++created);
  return check.own(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

}  // namespace divfree::h5
