// pyro: /state/NAME/data (x, y), with the box in /grid and the sides on each variable.

#include "divfree/io/layouts/layout.hpp"

namespace divfree::layouts {
namespace {

std::string find_field(const Source& source) {
  const Node state = source.root / "state";
  const Quantity quantity = source.asked.quantity;
  if (quantity == Quantity::density)  // The shallow water equations conserve the height.
    return source.name_of(state / (state / "density" ? "density/data" : "height/data"));
  const bool has_flow =
      (quantity == Quantity::flow || quantity == Quantity::any) && state / "x-velocity";
  return has_flow ? "state/x-velocity/data,state/y-velocity/data" : "";
}

/// Whether the flow along `axis` is 0 on a side, which `end` names by l or r.
bool is_wall(const Node& state, const std::string& axis, const std::string& end) {
  const Node velocity = state / (axis + "-velocity");
  const Node flow = velocity ? velocity : state / (axis + "-momentum");
  const std::string kind = flow.text(axis + end + "b");
  return kind == "reflect-odd" || kind == "dirichlet" || kind == "moving_lid";
}

void describe(const Source& source, ReadOptions& said) {
  const Node grid = source.root / "grid";
  if (grid.number("coord_type", 0) != 0) refuse_curved("the grid is spherical");
  std::vector<double> steps;
  std::vector<double> first;
  SideKinds sides;
  for (const std::string axis : {"x", "y"}) {
    const double low = grid.number(axis + "min", 0);
    steps.push_back((grid.number(axis + "max", 0) - low) / grid.number("n" + axis, 1));
    first.push_back(low + steps.back() / 2);
    if (source.field[0].parent().text(axis + "lb") == "periodic") sides[axis] = Side::periodic;
    if (is_wall(source.root / "state", axis, "l")) sides[axis + "-"] = Side::wall;
    if (is_wall(source.root / "state", axis, "r")) sides[axis + "+"] = Side::wall;
  }
  said.axes = axes_for(source.field[0], "xy");
  said.geometry.spacing = steps;
  said.geometry.origin = first;
  said.geometry.location = Location::centres;
  said.geometry.bc = sides;
  if (source.root.has("time")) said.time = "/@time";
}

const Registration pyro({.name = "pyro",
                         .recognises =
                             [](const Source& source) {
                               return (source.root / "grid").has("ng") && source.root / "state";
                             },
                         .find_field = find_field,
                         .describe = describe});

}  // namespace
}  // namespace divfree::layouts
