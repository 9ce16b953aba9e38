#pragma once

// Internal: what the `units` of coordinates, times and components imply.

#include "divfree/io/layouts/layout.hpp"

namespace divfree::layouts {

/// @throws Error if a coordinate is no length, as far as the options leave that a fault.
void require_straight(const Source& source, const Node& coordinate);

/// Adds the factors that bring the coordinates, times and components to the units of the
/// vector's first component, or else to those of the first coordinate. A NAME that has a factor
/// keeps it.
void reconcile_units(const Source& source, ReadOptions& read);

}  // namespace divfree::layouts
