#include "divfree/metadata/graticule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "divfree/base/error.hpp"
#include "divfree/base/letter_case.hpp"
#include "divfree/metadata/cells.hpp"
#include "divfree/metadata/coordinates.hpp"
#include "divfree/metadata/units.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree {
namespace {

using std::numbers::pi;

bool is_rotated(const Variable& coordinate) {
  return is_one_of(coordinate.name, {"rlon", "rlat"}) ||
         is_one_of(coordinate.text("standard_name"), {"gridlongitude", "gridlatitude"});
}

/// The axes of the field along which a coordinate changes by more than the rounding of float32.
std::vector<std::size_t> varying_axes(const FieldCoordinate& coordinate) {
  const std::vector<double>& values = coordinate.values;
  std::vector<std::size_t> axes;
  std::size_t stride = values.size();
  for (std::size_t a = 0; a < coordinate.axes.size() && !values.empty(); ++a) {
    const std::size_t extent = coordinate.variable.shape.at(a);
    stride /= extent;
    for (std::size_t k = 0; k < values.size(); ++k) {
      const double first = values[k - k / stride % extent * stride];
      if (std::abs(values[k] - first) <= 3e-7 * std::abs(first)) continue;
      axes.push_back(coordinate.axes[a]);
      break;
    }
  }
  return axes;
}

std::optional<Graticule> find_pair(const std::vector<FieldCoordinate>& coordinates,
                                   bool among_scales) {
  const auto place_of = [&](char letter) -> std::size_t {
    const auto fits = [&](const FieldCoordinate& coordinate) {
      return coordinate.is_scale == among_scales && coordinate.values.size() > 1 &&
             sphere_letter(coordinate.variable) == letter;
    };
    return std::ranges::find_if(coordinates, fits) - coordinates.begin();
  };
  Graticule found{place_of('x'), place_of('y')};
  if (std::max(found.longitude, found.latitude) == coordinates.size()) return std::nullopt;
  const FieldCoordinate& latitude = coordinates[found.latitude];
  const std::vector<std::size_t> eastward = varying_axes(coordinates[found.longitude]);
  const std::vector<std::size_t> northward = varying_axes(latitude);
  found.is_rectilinear = eastward.size() == 1 && northward.size() == 1 && eastward != northward;
  if (found.is_rectilinear) {
    found.axes = {eastward[0], northward[0]};
  } else {
    found.axes.assign(latitude.axes.rbegin(), latitude.axes.rend());
    found.axes.resize(std::min<std::size_t>(found.axes.size(), 2));
  }
  return found;
}

/// Whether a scale has positions on a map, rather than indices or nominal angles.
bool is_on_map(const FieldCoordinate& scale) {
  const Variable& variable = scale.variable;
  return sphere_letter(variable) == 0 && !is_index(variable, scale.values) &&
         (Unit(variable.text("units")).is_like("m") ||
          (variable.text("units").empty() && letter_of(variable) >= 'x'));
}

double largest_magnitude_of(const std::vector<double>& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

/// Whether equal steps go once round a circle in radians, with or without the end.
bool spans_two_pi(const std::vector<double>& values) {
  const double span = std::abs(values.back() - values.front());
  const double step = span / static_cast<double>(values.size() - 1);
  return std::min(std::abs(span - 2 * pi), std::abs(span + step - 2 * pi)) < 1e-3 * step + 1e-5;
}

/// Nothing if the coordinate states no unit.
std::optional<double> stated_factor(const Variable& coordinate, char letter) {
  const char own = sphere_letter(coordinate);
  const std::string units = plain_name(coordinate.text("units"));
  const bool is_in_degrees = units.starts_with("deg");
  const bool is_in_radians = is_one_of(units, {"rad", "radian", "radians"});
  const bool is_silent = is_one_of(units, {"", "1", "none", "unknown"});
  if ((own == 0 ? is_angle(coordinate.name) : own != letter) ||
      !(is_in_degrees || is_in_radians || is_silent)) {
    refuse(
        "on the sphere, {} must be the {} in degrees or radians, and {} is not, by its name or its "
        "units. Correct those, or {}. If the grid is flat, pass {}",
        letter, letter == 'x' ? "longitude" : "latitude", coordinate.label, Option{"coords"},
        Option{"geometry", "cartesian"});
  }
  if (is_silent) return std::nullopt;
  if (is_in_radians) return 180 / pi;
  return is_one_of(units, {"degreeswest", "degreewest", "degreesw", "degreew", "degreessouth"}) ? -1
                                                                                                : 1;
}

}  // namespace

char sphere_letter(const Variable& coordinate) {
  const std::string units = lower_case(coordinate.text("units"));
  const bool is_in_degrees = units.starts_with("deg");
  const auto is_called = [&](std::initializer_list<std::string_view> names) {
    return is_one_of(coordinate.name, names) ||
           is_one_of(coordinate.text("standard_name"), names) ||
           (is_in_degrees && is_one_of(coordinate.text("long_name"), names));
  };
  if (is_one_of(units, {"degreeseast", "degreeeast", "degreese", "degreee"}) ||
      is_called({"lon", "lons", "longitude", "rlon", "gridlongitude", "navlon", "xlong"}))
    return 'x';
  if (is_one_of(units, {"degreesnorth", "degreenorth", "degreesn", "degreen"}) ||
      is_called({"lat", "lats", "latitude", "rlat", "gridlatitude", "navlat", "xlat"}))
    return 'y';
  return 0;
}

std::optional<Graticule> find_graticule(const std::vector<FieldCoordinate>& coordinates) {
  std::optional<Graticule> own = find_pair(coordinates, true);
  std::optional<Graticule> auxiliary = find_pair(coordinates, false);
  // The dimensions of a tripolar grid may have nominal angles, which the true ones contradict.
  if (own &&
      (!auxiliary || auxiliary->is_rectilinear || is_rotated(coordinates[own->longitude].variable)))
    return own;
  const auto places_the_points = [&](const FieldCoordinate& scale) {
    return scale.is_scale && std::ranges::count(auxiliary->axes, scale.axes.at(0)) > 0 &&
           is_on_map(scale);
  };
  if (auxiliary && std::ranges::any_of(coordinates, places_the_points)) return std::nullopt;
  return auxiliary;
}

void require_measured_totals(const Variable& field, const Variable& latitude, bool wants_totals) {
  if (wants_totals && named_measure(field)) return;
  refuse(
      "by {}, the points of {} form no regular or Gaussian latitude-longitude grid, but a "
      "curvilinear, tripolar or reduced one. {}",
      latitude.label, field.label,
      wants_totals ? "Its totals need the areas of its cells: name them in the attribute "
                     "cell_measures, as in 'area: cell_area'"
                   : "Flows and derivatives are not handled there, only the totals of a density. "
                     "Interpolate to a regular grid, with eastward and northward components");
}

std::array<double, 2> factors_to_degrees(const FieldCoordinate& longitude,
                                         const FieldCoordinate& latitude) {
  const std::optional<double> east = stated_factor(longitude.variable, 'x');
  const std::optional<double> north = stated_factor(latitude.variable, 'y');
  if (east || north) {
    const double unstated = std::abs(east.value_or(north.value_or(1)));
    return {east.value_or(unstated), north.value_or(unstated)};
  }
  if (longitude.values.size() < 2) return {1, 1};
  const bool fits_radians = largest_magnitude_of(latitude.values) < pi / 2 + 1e-3 &&
                            largest_magnitude_of(longitude.values) < 2 * pi + 1e-3;
  if (fits_radians && spans_two_pi(longitude.values)) return {180 / pi, 180 / pi};
  const bool are_indices = is_index(longitude.variable, longitude.values) &&
                           is_index(latitude.variable, latitude.values);
  if (!fits_radians && !are_indices) return {1, 1};
  refuse(
      "{} and {} have no units, and may be {} as well as degrees. Give them the attribute units, "
      "or pass {} if the grid is flat",
      longitude.variable.label, latitude.variable.label,
      are_indices ? "the numbers of the points" : "radians", Option{"geometry", "cartesian"});
}

std::optional<double> stated_radius(const Variable& mapping) {
  const auto number = [&](const char* attribute) {
    const std::vector<double> values = mapping.numbers(attribute);
    return values.empty() ? 0 : values[0];
  };
  if (number("earth_radius") > 0) return number("earth_radius");
  const double major = number("semi_major_axis");
  if (!(major > 0)) return std::nullopt;
  if (number("semi_minor_axis") > 0) return (2 * major + number("semi_minor_axis")) / 3;
  const double inverse_flattening = number("inverse_flattening");
  return inverse_flattening > 0 ? major * (1 - 1 / (3 * inverse_flattening)) : major;
}

void require_components_along_grid(const Variable& longitude, const Variable& mapping,
                                   const std::vector<Variable>& vector, bool is_insisted) {
  if (!is_rotated(longitude) && mapping.text("grid_mapping_name") != "rotated_latitude_longitude")
    return;
  if (vector.empty()) return;
  const Variable& first = vector[0];
  const std::string kind = first.text("standard_name");
  if (kind.starts_with("grid_") || kind.starts_with("x_") || kind.find("_x_") != std::string::npos)
    return;
  if (kind.find("eastward") != std::string::npos) {
    refuse(
        "the grid has a rotated pole, and {} points to the true east, by its standard_name. Turn "
        "the components to the grid's axes, and call them grid_eastward and grid_northward",
        first.label);
  }
  if (is_insisted) return;
  refuse(
      "the grid has a rotated pole, and no standard_name says whether {} points along the grid or "
      "to the true east. If it is along the grid, pass {}",
      first.label, Option{"geometry", "sphere"});
}

std::vector<double> bounds_from_edges(const std::vector<double>& edges) {
  std::vector<double> bounds;
  for (std::size_t k = 1; k < edges.size(); ++k)
    bounds.insert(bounds.end(), {edges[k - 1], edges[k]});
  return bounds;
}

bool is_gaussian_weights(const Variable& variable) {
  return is_one_of(variable.name, {"gw", "gwt", "gausswts"}) ||
         is_one_of(variable.text("long_name"), {"gaussweights", "gaussianweights"});
}

std::vector<double> bounds_from_weights(const std::vector<double>& latitudes,
                                        const std::vector<double>& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  // Weights of the whole globe add up to 2, or to 1.
  if (weights.size() != latitudes.size() ||
      !(std::min(std::abs(total - 2), std::abs(total - 1)) < 1e-4))
    return {};
  const double sign = latitudes.front() < latitudes.back() ? 1 : -1;
  std::vector<double> bounds;
  double edge = -90;
  double sum = 0;
  for (std::size_t j = 0; j < weights.size(); ++j) {
    sum += weights[j];
    const double next = std::asin(2 * sum / total - 1) * 180 / pi;
    if (!(edge <= sign * latitudes[j] && sign * latitudes[j] <= next)) return {};
    bounds.insert(bounds.end(), {sign * edge, sign * next});
    edge = next;
  }
  return bounds;
}

bool is_land(const std::vector<double>& first, const std::vector<double>& last) {
  const auto is_missing = [](double value) { return std::isnan(value); };
  return std::ranges::any_of(first, is_missing) && !std::ranges::all_of(first, is_missing) &&
         std::ranges::equal(first, last, {}, is_missing, is_missing);
}

}  // namespace divfree
