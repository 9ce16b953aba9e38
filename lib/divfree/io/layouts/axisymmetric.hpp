#pragma once

// Internal: fields whose names show them to be axisymmetric.

#include "divfree/io/layouts/layout.hpp"

namespace divfree::layouts {

[[nodiscard]] inline bool is_axisymmetric(const ReadOptions& read) {
  return read.geometry.system.is(CoordinateSystem::axisymmetric);
}

/// Before a layout reads the field: says that it is axisymmetric if the names of its coordinates or
/// components show that, and which letter a coordinate that is a radius gets.
void recognise_axisymmetry(const Scope& scope, ReadOptions& read);

/// The letter of the radius, as far as a layout needs it.
[[nodiscard]] char radial_letter(const ReadOptions& read);
/// Like `axis_letter`, for a dataset beside the field. In an axisymmetric field the radius has a
/// letter too, and the coordinate along the axis takes the user's other letter.
[[nodiscard]] char letter_beside(const Source& source, const Node& dataset);

/// Once the axes are known: finds the radius from the order of the coordinates or the components,
/// and puts components that the layout found into that order.
/// @throws Error if they contradict each other, or leave the radius open.
void settle_radius(const Source& source, ReadOptions& read);

}  // namespace divfree::layouts
