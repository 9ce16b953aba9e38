#include "divfree/operators/scheme.hpp"

#include "divfree/base/names.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 5> names{"spectral", "central2", "central4", "staggered",
                                                "box"};
constexpr std::array builders{spectral_operator, central2_operator, central4_operator,
                              staggered_operator, box_operator};

}  // namespace

std::string_view name(Scheme scheme) { return names.at(static_cast<int>(scheme)); }
Scheme parse_scheme(std::string_view text) { return parse_name<Scheme>(text, names, "scheme"); }

Scheme default_scheme(const Grid& grid, bool has_obstacles) {
  if (grid.location == Location::faces) return Scheme::staggered;
  return has_obstacles ? Scheme::central2 : Scheme::spectral;
}

void require_scheme_for_obstacles(Scheme scheme) {
  if (scheme == Scheme::central2 || scheme == Scheme::staggered) return;
  refuse(
      "scheme {} cannot follow the edge of a mask or a solid. Use --scheme central2, or staggered "
      "on faces",
      name(scheme));
}

std::vector<AxisOperator> axis_operators(const Grid& grid, Scheme scheme) {
  if (grid.location == Location::faces && scheme != Scheme::staggered) {
    refuse(
        "scheme {} is for values at nodes or centres, and these are on faces. Use --scheme "
        "staggered",
        name(scheme));
  }
  std::vector<AxisOperator> operators;
  for (const Axis& axis : grid.axes) {
    operators.push_back(builders.at(static_cast<int>(scheme))(axis, grid.location));
  }
  return operators;
}

}  // namespace divfree
