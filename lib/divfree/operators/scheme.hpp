#pragma once

#include <string_view>
#include <vector>

#include "divfree/domain/grid.hpp"
#include "divfree/operators/norm.hpp"

namespace divfree {

enum class Scheme { spectral, central2, central4, staggered, box };
inline constexpr std::array all_schemes{Scheme::spectral, Scheme::central2, Scheme::central4,
                                        Scheme::staggered, Scheme::box};
[[nodiscard]] std::string_view name(Scheme scheme);
[[nodiscard]] Scheme parse_scheme(std::string_view text);
[[nodiscard]] Scheme default_scheme(const Grid& grid, bool has_obstacles = false);
/// @throws Error unless the scheme works with a mask or a solid.
void require_scheme_for_obstacles(Scheme scheme);

/// A scheme's operator for each axis of a grid.
/// @throws Error if the scheme has no meaning there.
[[nodiscard]] std::vector<AxisOperator> axis_operators(const Grid& grid, Scheme scheme,
                                                       Norm norm = Norm::volume);

// One file each.
[[nodiscard]] AxisOperator spectral_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator central2_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator central4_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator staggered_operator(const Axis& axis, Location location);
[[nodiscard]] AxisOperator box_operator(const Axis& axis, Location location);

}  // namespace divfree
