#pragma once

// Internal: what people call things. Letter case and punctuation do not count.

#include "divfree/io/layouts/node.hpp"
#include "divfree/io/read_options.hpp"

namespace divfree::layouts {

/// A name reduced to its letters, in lower case, and its digits.
[[nodiscard]] std::string plain_name(const std::string& name);
[[nodiscard]] bool is_one_of(const std::string& name,
                             std::initializer_list<std::string_view> names);
/// Finds the node that has the earliest of these names.
[[nodiscard]] Node find_named(const std::vector<Node>& nodes,
                              std::initializer_list<std::string_view> names);

/// Returns x, y, z, t, n or c for the name of a coordinate or a dimension, and 0 for any other
/// name.
[[nodiscard]] char axis_letter(const std::string& name);
/// Whether it is the name of an angle, such as a latitude.
[[nodiscard]] bool is_angle(const std::string& name);
/// Whether it is the name of an angle, a radius or a wavenumber.
[[nodiscard]] bool is_foreign_axis(const std::string& name);
/// Whether it is the name of something that numbers the frames, rather than gives their times.
[[nodiscard]] bool is_counter(const std::string& name);
/// Whether it is the name of a field that has one component.
[[nodiscard]] bool is_scalar_name(const std::string& name);
/// The directions of some components by their names: "xz" for u and w, and otherwise "xyz".
[[nodiscard]] std::string component_letters(const std::vector<Node>& components);
[[nodiscard]] bool is_magnetic(const Node& field);

/// Finds the dataset of a quantity, or one for each component, or none if that is not clear. A
/// prediction is preferred to anything else, and a file's only field needs no usual name.
[[nodiscard]] std::vector<Node> find_quantity(const std::vector<Node>& nodes, Quantity quantity);

}  // namespace divfree::layouts
