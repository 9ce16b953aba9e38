#include "divfree/operators/imbalance.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/error.hpp"

namespace divfree {

double rounding_imbalance(double precision) {
  // Even values in float64 carry the errors of the sums and solves that produced them.
  constexpr double least = 1e-12;
  return std::max(precision / 2, least);
}

void refuse_imbalance(const Imbalance& imbalance) {
  const auto& [region, excess, fluxes, source, total_source] = imbalance;
  std::vector<std::string> sides;
  for (const auto& [side, kind, outflow] : fluxes) {
    sides.push_back(fmt::format("{} ({}) {:.6g}", side, name(kind), outflow));
  }
  const std::string outflows = fmt::format("Outflow through each side: {}", fmt::join(sides, ", "));
  const Option balance{"balance", "true"};
  if (source == nullptr) {
    refuse(
        "{} has no open side, yet a net flux of {:.6g} {} it. {}. Open a side, or pass {} to "
        "change the fixed values by the least amount",
        region, std::abs(excess), excess < 0 ? "enters" : "leaves", outflows, balance);
  }
  if (source->from_density) {
    // enforce_mass is the name of both a program and a Python function.
    refuse(
        "{} has no open side, yet its mass drifts by {:.6g} per unit time beyond what flows in. "
        "{}. Repair the density first, as enforce_mass does, or pass {} to remove the drift from "
        "the equation",
        region, excess, outflows, balance);
  }
  refuse(
      "{} has no open side, yet its source totals {:.6g} against a net outflow of {:.6g}. {}. Open "
      "a side, or pass {} to change the fixed values or the source by the least amount",
      region, total_source, excess + total_source, outflows, balance);
}

}  // namespace divfree
