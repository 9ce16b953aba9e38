#include "divfree/geometry/scheme.hpp"

#include "divfree/base/names.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 5> names{"spectral", "central2", "central4", "staggered",
                                                "box"};

}  // namespace

std::string_view name(Scheme scheme) { return names.at(static_cast<int>(scheme)); }

Scheme parse_scheme(std::string_view text) { return parse_name<Scheme>(text, names, "scheme"); }

Scheme default_scheme(const Grid& grid, bool has_obstacles) {
  if (grid.location == Location::faces) return Scheme::staggered;
  return has_obstacles ? Scheme::central2 : Scheme::spectral;
}

bool works_with_obstacles(Scheme scheme) {
  return scheme != Scheme::spectral && scheme != Scheme::central4;
}

void require_scheme_for_obstacles(Scheme scheme) {
  if (works_with_obstacles(scheme)) return;
  refuse(
      "scheme {} cannot follow the edge of a mask or a solid. Use {}, box on centres, or staggered "
      "on faces",
      name(scheme), Option{"scheme", "central2"});
}

}  // namespace divfree
