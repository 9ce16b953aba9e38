#pragma once

#include "divfree/geometry/resolve.hpp"

namespace divfree {

/// For work that takes a divergence: gives a grid the scheme that was asked for or else its
/// default, and says how the scheme treats open sides and obstacles.
/// @throws Error if the scheme has no meaning there.
[[nodiscard]] std::vector<Fact> choose_scheme(ResolvedGeometry& geometry, const GeometrySpec& spec);

/// The name of a grid's scheme, or that of the balances on a mesh, which has no Scheme.
[[nodiscard]] std::string scheme_name(std::optional<Scheme> scheme);

}  // namespace divfree
