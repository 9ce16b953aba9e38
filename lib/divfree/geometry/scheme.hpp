#pragma once

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// The differences by which the divergence is taken on a grid. A mesh has only one way.
enum class Scheme { spectral, central2, central4, staggered, box };

inline constexpr std::array all_schemes{Scheme::spectral, Scheme::central2, Scheme::central4,
                                        Scheme::staggered, Scheme::box};

[[nodiscard]] std::string_view name(Scheme scheme);
[[nodiscard]] Scheme parse_scheme(std::string_view text);

[[nodiscard]] Scheme default_scheme(const Grid& grid, bool has_obstacles = false);

/// Whether the scheme can follow the edge of a mask or a solid.
[[nodiscard]] bool works_with_obstacles(Scheme scheme);
/// @throws Error unless it can.
void require_scheme_for_obstacles(Scheme scheme);

}  // namespace divfree
