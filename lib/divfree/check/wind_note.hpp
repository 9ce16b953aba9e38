#pragma once

#include <string_view>

namespace divfree {

/// What to say of a flow on a sphere that is far from divergence-free.
inline constexpr std::string_view wind_note =
    "winds on a level truly diverge, as air rises and sinks, so their divergence is no error. If "
    "these are such winds, keep them, and split the divergent part off with decompose_field";

}  // namespace divfree
