#include "divfree/io/hdf5/whole_read.hpp"

#include "divfree/base/memory_cap.hpp"

namespace divfree::h5 {

void require_room(const Box& box, std::size_t bytes_per_value, const std::string& path) {
  constexpr double copies = 3;
  double needed = copies * static_cast<double>(bytes_per_value);
  for (const Index extent : box.count) needed *= static_cast<double>(extent);
  static const double pool = smallest_memory_pool().bytes;
  const double available = std::min(pool, address_space_bytes());
  if (needed <= available) return;
  fail(
      "{} is read whole, which needs about {:.3g} GB of memory, and a rank has at most {:.3g} GB. "
      "Check its shape, or run on a larger node",
      path, needed / 1e9, available / 1e9);
}

std::vector<double> read_whole(hid_t dataset, const StoredArray& array, const Box& box) {
  if (std::ranges::count(box.count, 0) > 0) return {};
  require_room(box, sizeof(double), array.label());
  std::vector<double> values(box.size());
  read_box(dataset, array, box, values);
  return values;
}

}  // namespace divfree::h5
