#pragma once

// Internal: fields whose points are given by longitudes and latitudes.

#include "divfree/io/layouts/dimensions.hpp"

namespace divfree::layouts {

[[nodiscard]] inline bool is_on_sphere(const ReadOptions& read) {
  return read.geometry.system.is(CoordinateSystem::sphere);
}

/// Says that the field is on the sphere if its coordinates show that, unless its geometry is known
/// or the user has placed its points otherwise.
void recognise_sphere(const Scope& scope, ReadOptions& read);

/// Calls the dimensions x and y along which the longitude and the latitude run.
void name_angles(const Source& source, std::vector<Dimension>& dimensions);

/// A small patch of the sphere passes for a plane if the user gives its spacing. This says so.
void note_flat_patch(const Source& source, const std::vector<Dimension>& dimensions,
                     ReadOptions& said);

/// Whether the field has longitudes and latitudes, but its totals can only come from a cell
/// measure.
[[nodiscard]] bool has_only_totals(const Source& source);

/// If it is so, this says that the field's points merely count, and returns true.
/// @throws Error if more than totals is wanted of such a field, or if it names no measure.
[[nodiscard]] bool describe_measured_cells(const Source& source, ReadOptions& said);

/// Adds the planet's radius and the land to what a layout has said of a field on the sphere.
void describe_planet(const Source& source, ReadOptions& said);

/// The factors that take the coordinates of a field on the sphere to degrees.
[[nodiscard]] std::vector<double> factors_to_degrees(const Node& longitude, const Node& latitude);

}  // namespace divfree::layouts
