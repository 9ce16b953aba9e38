#pragma once

#include "divfree/io/field_spec.hpp"

namespace divfree {

/// Adds what the CF attributes of a field and of its coordinates say of the cells. The spec notes
/// the datasets that were read.
/// @throws Error if they say something that bears on the answer and cannot be honoured.
[[nodiscard]] GeometrySpec with_stated_cells(FieldSpec& spec, GeometrySpec geometry);

}  // namespace divfree
