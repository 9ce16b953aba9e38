#pragma once

#include "divfree/programs/pde/vocabulary.hpp"

namespace divfree::pde {

/// The equations of a preset, or none if `name` is not one. A steady form has no time derivatives.
/// @throws Error if the field has the wrong components for it.
[[nodiscard]] std::vector<std::string> preset(const std::string& name, const Vocabulary& words,
                                              bool is_steady);

/// The components that form a velocity, and so share one amplitude.
[[nodiscard]] std::vector<int> velocity_components(const Vocabulary& words);

}  // namespace divfree::pde
