#include "divfree/geometry/peak.hpp"

#include <array>
#include <vector>

namespace divfree {

Peak highest(const Comm& comm, const Peak& own) {
  const std::array packed{own.value, own.place[0], own.place[1], own.place[2]};
  const std::vector<double> all = comm.concatenate(packed);
  Peak peak;
  for (std::size_t at = 0; at < all.size(); at += packed.size()) {
    if (all[at] > peak.value) peak = {all[at], {all[at + 1], all[at + 2], all[at + 3]}};
  }
  return peak;
}

}  // namespace divfree
