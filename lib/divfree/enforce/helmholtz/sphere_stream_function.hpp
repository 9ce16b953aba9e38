#pragma once

#include "divfree/enforce/helmholtz/stream_function.hpp"

namespace divfree {

/// The stream function of a flow on a sphere. The fluxes per degree form a planar flow, whose
/// stream function it is. The constraint must outlive the result. Collective.
[[nodiscard]] std::unique_ptr<StreamFunction> make_sphere_stream_function(
    const Geometry& geometry, const Constraint& constraint);

}  // namespace divfree
