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
  if (scheme != Scheme::spectral && scheme != Scheme::central4) return;
  refuse(
      "scheme {} cannot follow the edge of a mask or a solid. Use --scheme central2, box on "
      "centres, "
      "or staggered on faces",
      name(scheme));
}

std::vector<AxisOperator> axis_operators(const Grid& grid, Scheme scheme, Norm norm) {
  if (grid.location == Location::faces && scheme != Scheme::staggered) {
    refuse(
        "scheme {} is for values at nodes or centres, and these are on faces. Use --scheme "
        "staggered",
        name(scheme));
  }
  std::vector<AxisOperator> operators;
  for (int a = 0; a < grid.dimension(); ++a) {
    operators.push_back(builders.at(static_cast<int>(scheme))(grid.axes[a], grid.location));
    if (norm == Norm::points) weigh_points_alike(operators.back(), grid, a);
  }
  return operators;
}

}  // namespace divfree
