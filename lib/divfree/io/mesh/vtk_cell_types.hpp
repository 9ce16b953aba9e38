#pragma once

// These internal functions say what VTK's types of cell amount to.

#include <string_view>

#include "divfree/base/index.hpp"

namespace divfree {

/// Returns the type with a fixed number of nodes to which a cell of a general type amounts. For
/// example, a polygon with three nodes is a triangle.
[[nodiscard]] int plain_type(int type, Index nodes);
/// The dimension of a cell of a plain type.
/// @throws Error if the type is not supported, or cannot have so many nodes.
[[nodiscard]] int dimension_of(int type, Index nodes);
/// Throws the Error for unsupported cells. `kind` completes the words "there are cells of type".
[[noreturn]] void refuse_cells(std::string_view kind);

}  // namespace divfree
