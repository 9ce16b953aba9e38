#pragma once

#include <vector>

#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/operators/correction_options.hpp"
#include "divfree/operators/mesh/mesh_values.hpp"
#include "divfree/operators/spreading.hpp"

namespace divfree {

/// The steps that spread a mismatch from the sides of a mesh. They solve the equation of
/// spreading.hpp with linear finite elements. Collective.
[[nodiscard]] std::vector<SpreadingStep> mesh_spreading(const MeshDomain& domain,
                                                        const CorrectionOptions& options);

/// The steps that spread a radial flow out of an axis of symmetry, which shows as an imbalance of
/// the axis's nodes. Collective.
[[nodiscard]] std::vector<SpreadingStep> axis_leak_spreading(const MeshValues& values,
                                                             const CorrectionOptions& options);

}  // namespace divfree
