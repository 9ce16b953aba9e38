#pragma once

#include "divfree/io/names.hpp"

namespace divfree {

/// Arranges the input files as a time series. Files that hold different fields for the same times
/// share one scope. Numbered names that a shell has sorted as text are put in numeric order.
/// `field` is what the user named, if anything.
[[nodiscard]] std::vector<Scope> arrange_inputs(const std::vector<std::filesystem::path>& files,
                                                const std::string& field);

}  // namespace divfree
