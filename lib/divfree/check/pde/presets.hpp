#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "divfree/check/pde/vocabulary.hpp"

namespace divfree::pde {

inline constexpr std::string_view preset_names =
    "heat, advection, burgers, continuity or navier-stokes";

/// Writes out the equations of a preset in the field's own names, or returns none if the text names
/// no preset. The steady form has no derivatives in time.
/// @throws Error if the field has the wrong components for the preset.
[[nodiscard]] std::vector<std::string> expand_preset(const std::string& text,
                                                     const Vocabulary& words, bool is_steady);

/// The components that form a velocity, in x, y, z order. There are none unless the field has one
/// component for each axis and at most one more.
[[nodiscard]] std::vector<int> velocity_components(const Vocabulary& words);

}  // namespace divfree::pde
