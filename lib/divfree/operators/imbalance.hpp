#pragma once

// A region without an open side can be divergence-free only if as much flows out as flows in.

#include <string>
#include <vector>

#include "divfree/operators/divergence.hpp"
#include "divfree/operators/source.hpp"

namespace divfree {

/// The net flux that rounding of the fixed values can explain, as a share of the largest speed
/// times the area of the fixed sides. `precision` is the relative rounding error of the values.
[[nodiscard]] double rounding_imbalance(double precision);

struct Imbalance {
  std::string region;  ///< How the message names the region, such as "the box".
  double excess;       ///< The net outflow less the total of the source.
  std::vector<SideFlux> fluxes;
  const Source* source = nullptr;
  double total_source = 0;
};

/// @throws Error that gives the figures and the remedies.
[[noreturn]] void refuse_imbalance(const Imbalance& imbalance);

}  // namespace divfree
