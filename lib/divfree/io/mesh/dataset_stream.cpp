#include "divfree/io/mesh/dataset_stream.hpp"

#include <memory>

#include "divfree/io/hdf5/whole_read.hpp"

namespace divfree {

NumberStream stream_dataset(h5::Id dataset, const StoredArray& array, Range rows, int parts) {
  constexpr Index block_values = Index{1} << 16;
  h5::Box all{std::vector<Index>(array.shape.size()), array.shape};
  rows = array.shape.empty() ? Range{0, 1} : rows.intersect({0, array.shape[0]});
  if (!array.shape.empty()) all.count[0] = rows.size();
  if (std::ranges::count(all.count, 0) > 0) return {array.label(), 0, {}};
  h5::require_room(all, ceil_div(sizeof(double), parts), array.label());

  // A compressed chunk would be decoded again for each block that has a part of it.
  const Index chunk = array.filtered ? array.chunk[0] : 1;
  const Index step = std::max<Index>(block_values / (all.size() / rows.size()) / chunk, 1) * chunk;
  const auto shared = std::make_shared<const h5::Id>(std::move(dataset));
  return {array.label(), all.size(), [=, box = all](std::vector<double>& block) mutable {
            if (!array.shape.empty()) {
              box.start[0] = rows.begin;
              box.count[0] = std::min(step - rows.begin % step, rows.size());
              rows.begin += box.count[0];
            }
            block.resize(box.size());
            h5::read_box(*shared, array, box, block);
            h5::unpack(array, block);
          }};
}

}  // namespace divfree
