#pragma once

// What the name and the attributes of a dimension or a coordinate say of it.

#include "divfree/metadata/variable.hpp"

namespace divfree {

/// Says which of x, y, z, t, n and c a coordinate is. Returns 0 if its metadata does not tell.
[[nodiscard]] char letter_of(const Variable& coordinate);

/// Whether a coordinate with these values is absent, or merely numbers the points.
[[nodiscard]] bool is_index(const Variable& coordinate, const std::vector<double>& values);

/// Whether a coordinate runs through levels of any kind: pressures, heights, depths or a model's.
[[nodiscard]] bool is_level(const Variable& coordinate);
/// Whether a coordinate of time counts from the start of a forecast, and not from a date.
[[nodiscard]] bool is_lead_time(const Variable& coordinate);

struct AxesRequest {
  /// Whether this one array has all the components of a vector.
  bool holds_vector = false;
  /// On the sphere, levels are no axis of space, and count samples.
  bool is_on_sphere = false;
};

/// The axes of a field from its dimensions and their letters, which are 0 where they are not known.
/// An axis of length 1 is called 1, and one that stays unknown is called ?.
[[nodiscard]] std::string complete_axes(const std::string& letters,
                                        const std::vector<Variable>& dimensions,
                                        const std::vector<Index>& shape,
                                        const AxesRequest& request);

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
  bool is_on_sphere = false;
  /// Whether the user has said that the grid is flat, whatever its coordinates are called.
  bool is_called_flat = false;
};

/// @throws Error if a coordinate is an angle, a radius, a wavenumber or a pressure, or lists
/// gathered points. Degrees pass if the user gives the spacing, and the patch of the sphere is
/// small enough to be flat. On the sphere, only gathered points are refused.
void require_straight(const Variable& coordinate, const CoordinateRequest& request);

/// For a coordinate that is used as an axis of space.
/// @throws Error if it is a parametric vertical coordinate, such as sigma, or numbers levels.
void require_height(const Variable& coordinate);

[[noreturn]] void refuse_curved(const std::string& what);

}  // namespace divfree
