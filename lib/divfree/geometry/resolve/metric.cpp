// The coordinate system of a grid or a mesh.

#include <algorithm>
#include <iterator>

#include "divfree/geometry/resolve/steps.hpp"

namespace divfree::resolving {
namespace {

/// Unless somebody has said so, the radius is known only if one coordinate alone is never negative.
int choose_radial(const GeometrySpec& spec, const std::string& letters, const Point& lowest) {
  if (spec.radial) {
    if (letters.find(name(*spec.radial)) != std::string::npos)
      return static_cast<int>(*spec.radial);
    refuse("{} names no axis of this field. Use one of: {}",
           Option{"radial", std::string(name(*spec.radial))}, fmt::join(letters, ", "));
  }
  std::string candidates;
  std::ranges::copy_if(letters, std::back_inserter(candidates), [&](char letter) {
    return letters.size() == 1 || lowest.at(letter - 'x') >= 0;
  });
  if (candidates.size() == 1) return candidates[0] - 'x';
  refuse("the field is axisymmetric, and nothing says which axis is the radius. Pass {} or {}",
         Option{"radial", {letters[0]}}, Option{"radial", {letters[1]}});
}

}  // namespace

Metric choose_metric(const GeometrySpec& spec, const std::string& letters, const Point& lowest) {
  using enum CoordinateSystem;
  const CoordinateSystem system = spec.system.value_or(cartesian);
  if (spec.radial && system != axisymmetric) {
    refuse("{} is for axisymmetric fields. Add {}, or drop it", Option{"radial"},
           Option{"geometry", "axisymmetric"});
  }
  if (spec.planet_radius && system != sphere) {
    refuse("{} is for fields on a sphere. Add {}, or drop it", Option{"planet-radius"},
           Option{"geometry", "sphere"});
  }
  if (system == cartesian) return {};
  if (system == axisymmetric) {
    if (letters.size() < 3) return Metric::axisymmetric(choose_radial(spec, letters, lowest));
    refuse(
        "an axisymmetric field has two axes, r and z, and this one has three. Flow that varies "
        "with the angle is handled only as a mesh with Cartesian components. Check {} and {}",
        Option{"axes"}, Option{"geometry"});
  }
  if (letters != "xy") {
    refuse(
        "a field on a sphere has the axes x for longitude and y for latitude, and this one has {}. "
        "Call any levels n in {}",
        fmt::join(letters, ", "), Option{"axes"});
  }
  const double radius = spec.planet_radius.value_or(earth_radius);
  if (radius <= 0) refuse("{} is {}. Give a positive length", Option{"planet-radius"}, radius);
  return Metric::sphere(radius);
}

void state_metric(Resolution& result, const GeometrySpec& spec) {
  if (!spec.system) return;
  const Metric& metric = result.geometry.metric();
  std::string text(name(metric.system));
  if (metric.is_axisymmetric())
    text += fmt::format(", with the radius {}", "xyz"[metric.curved_direction]);
  const auto is_axis = [](const Axis& axis) { return axis.collapsed[0]; };
  if (metric.is_axisymmetric() && std::ranges::any_of(result.geometry.grid.axes, is_axis))
    text += ", which starts on the axis";
  if (metric.is_sphere()) text += fmt::format(" of radius {:.7g}", metric.planet_radius);
  result.facts.push_back({"Geometry", text, spec.system.credit("geometry")});
}

}  // namespace divfree::resolving
