#include "divfree/operators/constraint.hpp"

#include <cmath>

#include <fmt/format.h>

#include "divfree/base/error.hpp"

namespace divfree {

Peak highest(const Comm& comm, const Peak& own) {
  const std::vector<double> all =
      comm.concatenate(std::array{own.value, own.place[0], own.place[1], own.place[2]});
  Peak peak;
  for (std::size_t at = 0; at < all.size(); at += 4) {
    if (all[at] > peak.value) peak = {all[at], {all[at + 1], all[at + 2], all[at + 3]}};
  }
  return peak;
}

double rounding_imbalance(double precision) { return std::max(precision / 2, 1e-12); }

void refuse_imbalance(std::string_view region, double net_outflow,
                      const std::vector<SideFlux>& fluxes) {
  std::vector<std::string> sides;
  sides.reserve(fluxes.size());
  for (const auto& [side, kind, outflow] : fluxes) {
    sides.push_back(fmt::format("{} ({}) {:.6g}", side, name(kind), outflow));
  }
  refuse(
      "{} has no open side, yet a net flux of {:.6g} {} it. Outflow through each side: {}. Open "
      "a side, or pass --balance to change the fixed values by the least amount",
      region, std::abs(net_outflow), net_outflow < 0 ? "enters" : "leaves", fmt::join(sides, ", "));
}

}  // namespace divfree
