#pragma once

// What people call things. Letter case and punctuation do not count.

#include <initializer_list>
#include <string_view>

#include "divfree/metadata/variable.hpp"

namespace divfree {

/// What a program looks for when no field is named.
enum class Quantity { flow, density, stream_function, potential, vorticity, any };

/// A name reduced to its letters, in lower case, and its digits.
[[nodiscard]] std::string plain_name(const std::string& name);
[[nodiscard]] bool is_one_of(const std::string& name,
                             std::initializer_list<std::string_view> names);

/// Returns x, y, z, t, n or c for the name of a coordinate or a dimension, and 0 for any other
/// name.
[[nodiscard]] char axis_letter(const std::string& name);
/// Whether it is the name of an angle, such as a latitude.
[[nodiscard]] bool is_angle(const std::string& name);
/// Whether it is the name of an angle, a radius or a wavenumber.
[[nodiscard]] bool is_foreign_axis(const std::string& name);
[[nodiscard]] bool is_lead_time_name(const std::string& name);
/// Whether it is the name of something that numbers the frames, rather than gives their times.
[[nodiscard]] bool is_counter(const std::string& name);
/// Whether it is the name of a field that has one component.
[[nodiscard]] bool is_scalar_name(const std::string& name);
[[nodiscard]] bool is_magnetic_name(const std::string& name);
/// Whether it is a label of the component along x, y or z, as v and by are for y.
[[nodiscard]] bool is_component_label(const std::string& label, char letter);

/// The place of the variable that holds a quantity, or one for each component, or none if that is
/// not clear. A prediction is preferred to anything else, and the only field needs no usual name.
[[nodiscard]] std::vector<std::size_t> find_quantity(const std::vector<Variable>& variables,
                                                     Quantity quantity);

}  // namespace divfree
