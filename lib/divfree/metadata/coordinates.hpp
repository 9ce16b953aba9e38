#pragma once

// What the name and the attributes of a dimension or a coordinate say of it.

#include "divfree/metadata/variable.hpp"

namespace divfree {

/// Says which of x, y, z, t, n and c a coordinate is. Returns 0 if its metadata does not tell.
[[nodiscard]] char letter_of(const Variable& coordinate);

/// Whether a coordinate with these values is absent, or merely numbers the points.
[[nodiscard]] bool is_index(const Variable& coordinate, const std::vector<double>& values);

/// The axes of a field from the letters of its dimensions, which are 0 where they are not known.
/// An axis of length 1 is called 1, and one that stays unknown is called ?. `holds_vector` says
/// that this one array has all the components of a vector.
[[nodiscard]] std::string complete_axes(const std::string& letters, const std::vector<Index>& shape,
                                        bool holds_vector);

/// Depth grows downwards, while a vertical component points up unless it says otherwise. Returns −1
/// if a coordinate with these values runs against that component, and otherwise 1.
[[nodiscard]] double orientation(const Variable& coordinate, const std::vector<double>& values,
                                 const Variable& vertical);

/// What the user has said that bears on which coordinates can be used.
struct CoordinateRequest {
  bool has_axes = false;
  bool has_geometry = false;
  /// If the user gives the spacing, this returns the coordinate's values.
  std::function<std::vector<double>()> values_beside_spacing;
};

/// @throws Error if a coordinate is an angle, a radius, a wavenumber or a pressure, or lists
/// gathered points. Degrees pass if the user gives the spacing, and the patch of the sphere is
/// small enough to be flat.
void require_straight(const Variable& coordinate, const CoordinateRequest& request);

/// For a coordinate that is used as an axis of space.
/// @throws Error if it is a parametric vertical coordinate, such as sigma, or numbers levels.
void require_height(const Variable& coordinate);

[[noreturn]] void refuse_curved(const std::string& what);

}  // namespace divfree
