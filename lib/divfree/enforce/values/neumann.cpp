#include "divfree/enforce/values/neumann.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/geometry/rings.hpp"
#include "divfree/geometry/true_sides.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 7> variables{"t", "x", "y", "z", "nx", "ny", "nz"};

/// The place of a name among the variables, or their number if it is none of them.
std::size_t variable_number(std::string_view name) {
  return std::ranges::find(variables, name) - variables.begin();
}

bool applies_to(const ResolvedGeometry& geometry, Side side) {
  return std::ranges::any_of(kinds_of_true_sides(geometry), is_wall) ? is_wall(side)
                                                                     : side == Side::open;
}

}  // namespace

bool takes_neumann(const ResolvedGeometry& geometry, const Axis& axis, int end) {
  return !axis.collapsed.at(end) && applies_to(geometry, axis.sides.at(end));
}

bool takes_neumann(const ResolvedGeometry& geometry, const NamedSide& side) {
  return !is_axis(side, geometry.metric()) && applies_to(geometry, side.kind);
}

void require_neumann_sides(const ResolvedGeometry& geometry, bool has_boundary) {
  // Each side's difference takes three points, which must leave the other side's values alone.
  constexpr Index least_points = 5;
  const Option neumann{"neumann"};
  if (geometry.metric().is_sphere()) {
    refuse("{} is not handled on a sphere. To give slopes per degree, pass {}", neumann,
           Option{"geometry", "cartesian"});
  }
  if (is_wall(geometry.mask_edge)) {
    refuse(
        "{} cannot apply to the edge of a mask, whose steps have no true normal. Drop {}, or "
        "give a mesh",
        neumann, Option{"bc", fmt::format("mask={}", name(geometry.mask_edge))});
  }
  if (has_boundary && !geometry.has_side(Side::fixed) && geometry.mask_edge != Side::fixed) {
    refuse("{} and {} would apply to the same sides. Mark those that have values, as in {}",
           Option{"boundary"}, neumann, Option{"bc", "x-=fixed"});
  }
  if (std::ranges::none_of(kinds_of_true_sides(geometry),
                           [&](Side side) { return applies_to(geometry, side); })) {
    refuse("{} has no side to apply to, since all are periodic or fixed. Drop it, or change {}",
           neumann, Option{"bc"});
  }
  for (const Axis& axis : geometry.grid.axes) {
    if (axis.size() >= least_points ||
        !(takes_neumann(geometry, axis, 0) || takes_neumann(geometry, axis, 1)))
      continue;
    refuse("axis {} has {} points, and {} needs {}. Store more, or mark other sides as walls in {}",
           axis.letter(), axis.size(), neumann, least_points, Option{"bc"});
  }
}

NeumannValues::NeumannValues(const std::string& text, const ResolvedGeometry& geometry,
                             int components, const std::map<std::string, double>& parameters) {
  const Option option{"neumann"};
  for (const std::string& entry : split_list(text)) {
    const OpenExpression& expression = entries_.emplace_back(entry, option.spelt());
    for (std::size_t slot = 0; slot < expression.names().size(); ++slot) {
      const std::string& name = expression.names()[slot];
      if (variable_number(name) < variables.size()) {
        if (name == "t" || geometry.letters().find(name.back()) != std::string::npos) continue;
        refuse("{} '{}' uses {}, and the field has no such axis. Check {}", option, text, name,
               Option{"axes"});
      }
      if (!parameters.contains(name)) {
        refuse(
            "{} '{}' uses '{}', which has no value. Write it in x, y, z, t and the normal nx, "
            "ny, nz",
            option, text, name);
      }
      expression.values()[slot] = parameters.at(name);
    }
  }
  if (entries_.size() != 1 && std::ssize(entries_) != components) {
    refuse("{} '{}' has {} entries, and the field has {}. Give one, or one for each component",
           option, text, entries_.size(), components);
  }
}

bool NeumannValues::uses(const std::string& name) const {
  return std::ranges::any_of(entries_, [&](const OpenExpression& entry) {
    return std::ranges::count(entry.names(), name) > 0;
  });
}

double NeumannValues::operator()(int component, const Point& place, const Point& normal,
                                 double time) const {
  const OpenExpression& entry = entries_[component % entries_.size()];
  const std::array given{time, place[0], place[1], place[2], normal[0], normal[1], normal[2]};
  for (std::size_t slot = 0; slot < entry.names().size(); ++slot) {
    if (const std::size_t k = variable_number(entry.names()[slot]); k < given.size())
      entry.values()[slot] = given.at(k);
  }
  const double value = entry.evaluate();
  if (!std::isfinite(value)) {
    refuse("{} is not finite at ({:.6g}, {:.6g}, {:.6g}). Give an expression that is",
           Option{"neumann"}, place[0], place[1], place[2]);
  }
  return value;
}

}  // namespace divfree
