#pragma once

// The names that show a field to be axisymmetric. Its radius becomes the axis x, beside z or y, or
// else the axis y, beside x. So (r, θ, z) and (x, r, θ) both stay in x, y, z order.

#include <string>
#include <vector>

#include "divfree/metadata/variable.hpp"

namespace divfree {

/// Whether a coordinate is a radius, by its name, its `standard_name` or its `long_name`.
[[nodiscard]] bool is_radial(const Variable& coordinate);

/// The letter of the radius, if these coordinates are a radius and one straight axis; otherwise 0.
/// Coordinates of time and the like are passed over, while any angle rules it out.
[[nodiscard]] char radius_letter(const std::vector<Variable>& coordinates);

/// What the name of a component, such as u_r or Btheta, says of its direction.
enum class Pointing { unknown, radial, azimuthal, axial };
[[nodiscard]] Pointing pointing_of(const std::string& component);

/// Whether exactly one of a field's components has the name of a radial one.
/// @throws Error if the only others are named for angles, as in a polar plane.
[[nodiscard]] bool has_radial_component(const std::vector<std::string>& components);

/// The axis along which the radial one of these components points, given the field's `letters` in
/// x, y, z order. It is 0 if none is radial. A vector has one component for each axis, or three.
/// @throws Error if the components are in no order that suits those axes.
[[nodiscard]] char radial_component_letter(const std::vector<std::string>& components,
                                           const std::string& letters);

/// For a radial and an axial component that were found by their names alone: whether the radial one
/// comes first. `radial` is the letter of the radius, or 0 if that is not known.
/// @throws Error if neither it nor the axial component's name tells.
[[nodiscard]] bool is_radial_first(const std::vector<std::string>& components,
                                   const std::string& letters, char radial);

/// @throws Error unless the radial component, along the axis `of_component`, points along the
/// radius.
void require_radial_along(char of_component, char radial);

/// The labels of channels, with the radial and the axial one replaced by the letters of their axes.
[[nodiscard]] std::vector<std::string> straightened(std::vector<std::string> labels,
                                                    const std::string& letters, char radial);

}  // namespace divfree
