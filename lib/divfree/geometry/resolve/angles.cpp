#include "divfree/geometry/resolve/angles.hpp"

#include <cmath>

namespace divfree::resolving {
namespace {

/// Adds whole turns to an angle until it is within half a turn of another. Returns whether it did.
bool bring_near(double& angle, double other) {
  if (!(std::abs(angle - other) > 180.001) || std::abs(angle - other) > 720) return false;
  angle -= 360 * std::round((angle - other) / 360);
  return true;
}

}  // namespace

std::optional<GeometrySpec> with_tidy_angles(const GeometrySpec& spec) {
  if (!spec.system.is(CoordinateSystem::sphere) || spec.coords->size() != 2) return std::nullopt;
  std::vector<NumberArray> coords = *spec.coords;
  std::vector<NumberArray> bounds = spec.stated_cells.bounds;
  bool has_changed = false;
  if (coords[0].is_line()) {
    std::vector<double>& longitudes = coords[0].values;
    for (std::size_t i = 1; i < longitudes.size(); ++i)
      has_changed |= bring_near(longitudes[i], longitudes[i - 1]);
    if (!bounds.empty() && bounds[0].values.size() == 2 * longitudes.size()) {
      for (std::size_t k = 0; k < bounds[0].values.size(); ++k)
        has_changed |= bring_near(bounds[0].values[k], longitudes[k / 2]);
    }
  }
  for (double& latitude : coords[1].values) {
    // A pole in radians and float32 is 2.5e-6° off.
    if (std::abs(latitude) == 90 || !(std::abs(std::abs(latitude) - 90) < 1e-5)) continue;
    latitude = std::copysign(90.0, latitude);
    has_changed = true;
  }
  if (!has_changed) return std::nullopt;
  GeometrySpec tidy = spec;
  tidy.coords = std::move(coords);
  tidy.stated_cells.bounds = std::move(bounds);
  return tidy;
}

}  // namespace divfree::resolving
