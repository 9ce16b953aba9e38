#pragma once

#include <string>
#include <tuple>

#include "divfree/geometry/grid.hpp"

namespace divfree {

/// A connected patch of fluid on one side of a grid that has a mask or a solid, such as the end of
/// one branch of a vessel.
struct Outlet {
  std::string name;  ///< The side and a number, as in "x+:2".
  Point centre{};
  double area = 0;
  double outflow = 0;  ///< Set once a field has been measured.

  friend auto members_of(Outlet& o) { return std::tie(o.name, o.centre, o.area, o.outflow); }
};

}  // namespace divfree
