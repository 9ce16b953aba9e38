#pragma once

#include "divfree/run/cases.hpp"

namespace divfree {

/// Looks at a few frames of each group's first file, whichever frames were selected. Decides
/// whether periodic axes repeat their ends, and returns advice on sides that the data contradicts
/// or suggests. Collective.
/// @throws Error if the ends agree but the location, which would say what that means, is unknown.
[[nodiscard]] std::vector<std::string> survey_sides(const Comm& world, std::vector<Case>& cases);

}  // namespace divfree
