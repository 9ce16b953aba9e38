#pragma once

#include <array>
#include <vector>

#include "divfree/check/extent.hpp"
#include "divfree/check/pde/residual.hpp"
#include "divfree/geometry/peak.hpp"

namespace divfree::pde {

/// What a field is compared with besides its equations. Arrays of conditions are in this order.
inline constexpr std::array<const char*, 4> condition_names{"initial", "boundary", "reference",
                                                            "neumann"};
inline constexpr std::size_t neumann_condition = 3;

/// How far a component is from the values that a condition gives it, in its own units.
struct Misfit {
  double weight = 0;  ///< The volume or number of the points compared; 0 if there were none.
  double rms = 0;
  double largest = 0;
  double target = 0;            ///< The rms of what the condition prescribes.
  double floor = 0;             ///< The rms that rounding and extrapolation could explain.
  Limit limit = Limit::values;  ///< What most of that is due to.
};

struct ComponentFigures {
  Extent values;
  double noise = 0;  ///< From point to point, if there is any.
  Extent targets;    ///< The values that the conditions give the component.
  std::array<Misfit, condition_names.size()> misfits;
};

/// What is measured of one frame, in physical units. The figures can be scaled and judged only once
/// the whole sample is known.
struct FrameFigures {
  /// The number of values that count and are not finite.
  double bad_values = 0;
  /// The time to the next frame. The last frame has the time from the one before it.
  double step = 0;
  /// The lengths of the domain's bounding box.
  Point lengths{};
  /// The size and a point of the largest region that is too thin for any derivative.
  Peak blank_region;
  std::vector<ComponentFigures> components;
  std::vector<ResidualSizes> residuals;  ///< One for each equation.
};

}  // namespace divfree::pde
