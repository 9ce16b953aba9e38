#include "divfree/geometry/metric.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "divfree/base/names.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 3> system_names{"cartesian", "axisymmetric", "sphere"};
constexpr std::array<std::string_view, 3> radial_names{"x", "y", "z"};

/// The cosine of a latitude, in a form that is exactly 0 on the poles.
double cosine(double latitude) { return std::sin(std::max(90 - std::abs(latitude), 0.0) * degree); }

}  // namespace

std::string_view name(CoordinateSystem system) { return system_names.at(static_cast<int>(system)); }
CoordinateSystem parse_coordinate_system(std::string_view text) {
  return parse_name<CoordinateSystem>(text, system_names, "geometry");
}

std::string_view name(Radial radial) { return radial_names.at(static_cast<int>(radial)); }
Radial parse_radial(std::string_view text) {
  return parse_name<Radial>(text, radial_names, fmt::format("value of {}", Option{"radial"}));
}

double Metric::length(int direction, double s) const {
  return is_sphere() ? planet_radius * degree * (direction == 0 ? cosine(s) : 1) : 1;
}

double Metric::volume(double s) const {
  return is_axisymmetric() ? 2 * std::numbers::pi * std::max(s, 0.0) : length(0, s) * length(1, s);
}

double Metric::volume_between(double low, double high) const {
  if (!is_curved()) return high - low;
  const auto inside = [&](double s) {
    return is_sphere() ? std::clamp(s, -90.0, 90.0) : std::max(s, 0.0);
  };
  const double width = inside(high) - inside(low);
  const double middle = (inside(low) + inside(high)) / 2;
  // This is the difference of two sines, or of two squares, without its cancellation.
  return volume(middle) * (is_sphere() ? 2 * std::sin(width * degree / 2) / degree : width);
}

double Metric::area(int direction, double s) const {
  return is_sphere() ? length(1 - direction, s) : volume(s);
}

}  // namespace divfree
