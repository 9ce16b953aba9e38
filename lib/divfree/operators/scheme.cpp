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

Scheme default_scheme(const Grid& grid) {
  return grid.location == Location::faces ? Scheme::staggered : Scheme::spectral;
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
