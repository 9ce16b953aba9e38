#pragma once

// Internal: what people call things. Letter case and punctuation do not count.

#include "divfree/io/layouts/node.hpp"
#include "divfree/io/read_options.hpp"

namespace divfree::layouts {

/// Lower-case letters and digits alone.
[[nodiscard]] std::string plain_name(const std::string& name);
[[nodiscard]] bool is_one_of(const std::string& name,
                             std::initializer_list<std::string_view> names);
/// The first of the names that one of the nodes has.
[[nodiscard]] Node find_named(const std::vector<Node>& nodes,
                              std::initializer_list<std::string_view> names);

/// x, y, z, t, n or c for the name of a coordinate or a dimension, and 0 for any other.
[[nodiscard]] char axis_letter(const std::string& name);
/// Whether it is the name of an angle, such as a latitude.
[[nodiscard]] bool is_angle(const std::string& name);
/// The same, or a radius or a wavenumber.
[[nodiscard]] bool is_foreign_axis(const std::string& name);
/// Whether it counts frames, rather than give their times.
[[nodiscard]] bool is_counter(const std::string& name);
/// Whether it says that a field has one component.
[[nodiscard]] bool is_scalar_name(const std::string& name);
/// "xz" for components such as u and w; otherwise "xyz".
[[nodiscard]] std::string component_letters(const std::vector<Node>& components);
[[nodiscard]] bool is_magnetic(const Node& field);

/// The dataset of a quantity, or one for each component; none if that is not clear. A prediction
/// goes before anything else, and a field that is the only one needs no usual name.
[[nodiscard]] std::vector<Node> find_quantity(const std::vector<Node>& nodes, Quantity quantity);

}  // namespace divfree::layouts
