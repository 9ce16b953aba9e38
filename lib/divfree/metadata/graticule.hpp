#pragma once

// The longitudes and latitudes of a field, and what else places it on a planet.

#include <array>
#include <optional>

#include "divfree/metadata/variable.hpp"

namespace divfree {

/// Returns x for a longitude, y for a latitude, and 0 for any other coordinate.
[[nodiscard]] char sphere_letter(const Variable& coordinate);

/// The scale of one of a field's dimensions, or a variable that its attribute `coordinates` names.
struct FieldCoordinate {
  Variable variable;
  /// All of them, row by row. A dimension without a variable has none.
  std::vector<double> values;
  /// For each of its axes, the place of that axis in the field.
  std::vector<std::size_t> axes;
  bool is_scale = false;
};

struct Graticule {
  /// Their places in the list of coordinates.
  std::size_t longitude = 0, latitude = 0;
  /// Whether each varies along an axis of its own. Otherwise the grid is curvilinear, or a list.
  bool is_rectilinear = false;
  /// The axes of the field that they span, which are called x and y in this order.
  std::vector<std::size_t> axes;
};

/// The longitude and the latitude that place a field. There are none if its dimensions are those
/// of a map, in metres.
[[nodiscard]] std::optional<Graticule> find_graticule(
    const std::vector<FieldCoordinate>& coordinates);

/// On a grid that is not rectilinear, only the totals of a field with a cell measure can be had.
/// @throws Error for anything else.
void require_measured_totals(const Variable& field, const Variable& latitude, bool wants_totals);

/// The factors that take a longitude and a latitude to degrees.
/// @throws Error if they are no such angles, or may be in radians as well as in degrees.
[[nodiscard]] std::array<double, 2> factors_to_degrees(const FieldCoordinate& longitude,
                                                       const FieldCoordinate& latitude);

/// The radius in metres that a grid mapping gives the planet. An ellipsoid has its mean radius.
[[nodiscard]] std::optional<double> stated_radius(const Variable& mapping);

/// A grid with a rotated pole is a sphere in its own coordinates, provided that the components of
/// a vector follow its axes. `is_insisted` says that the user has called it a sphere.
/// @throws Error if they point to the true east and north, or if nothing says where they point.
void require_components_along_grid(const Variable& longitude, const Variable& mapping,
                                   const std::vector<Variable>& vector, bool is_insisted);

/// The two ends of each cell, from the list that a coordinate's attribute `edges` names.
[[nodiscard]] std::vector<double> bounds_from_edges(const std::vector<double>& edges);
[[nodiscard]] bool is_gaussian_weights(const Variable& variable);
/// The two ends of each band of latitude, in degrees, such that the bands have areas in proportion
/// to the weights. There are none unless they fill the globe and each holds its latitude.
[[nodiscard]] std::vector<double> bounds_from_weights(const std::vector<double>& latitudes,
                                                      const std::vector<double>& weights);

/// Whether the missing values of a frame are land or the like, and not a failure: some values are
/// not missing, and the same ones are missing at the first and the last time.
[[nodiscard]] bool is_land(const std::vector<double>& first, const std::vector<double>& last);

}  // namespace divfree
