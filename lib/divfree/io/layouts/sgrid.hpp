#pragma once

// Internal: the SGRID conventions, by which a variable of a netCDF file describes a staggered grid.

#include "divfree/io/layouts/layout.hpp"

namespace divfree::layouts {

/// At which ends a dimension of cells reaches past the outermost faces: "low", "high", "both" or
/// "none". It is empty if the field's grid does not say.
[[nodiscard]] std::string sgrid_padding(const Source& source, const Node& dimension);

/// The direction that the field's grid gives a dimension, or 0.
[[nodiscard]] char sgrid_letter(const Source& source, const Node& dimension);

}  // namespace divfree::layouts
