#pragma once

#include "divfree/io/names.hpp"

namespace divfree {

/// The inputs as a time series. Files that hold different fields stand beside each other in one
/// scope, and numbered names that a shell has sorted as text are put in numeric order.
/// `field` is what the user named, if anything.
[[nodiscard]] std::vector<Scope> arrange_inputs(const std::vector<std::filesystem::path>& files,
                                                const std::string& field);

}  // namespace divfree
