#pragma once

// Internal: finding datasets by what people call them.

#include "divfree/io/layouts/node.hpp"
#include "divfree/io/read_options.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree::layouts {

/// Finds the node that has the earliest of these names.
[[nodiscard]] Node find_named(const std::vector<Node>& nodes,
                              std::initializer_list<std::string_view> names);

/// The directions of some components by their names: "xz" for u and w, and otherwise "xyz".
[[nodiscard]] std::string component_letters(const std::vector<Node>& components);
[[nodiscard]] inline bool is_magnetic(const Node& field) { return is_magnetic_name(field.name()); }

/// Finds the dataset of a quantity, or one for each component, or none if that is not clear.
[[nodiscard]] std::vector<Node> find_quantity(const std::vector<Node>& nodes, Quantity quantity);

}  // namespace divfree::layouts
