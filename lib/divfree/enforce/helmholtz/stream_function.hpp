#pragma once

#include <memory>

#include "divfree/geometry/geometry.hpp"
#include "divfree/operators/constraint.hpp"

namespace divfree {

/// Finds the stream function of a divergence-free 2-D flow. Unlike CurlFit's potential it is free
/// on the boundary, and so carries through-flow and circulation. Everything is collective.
class StreamFunction {
public:
  StreamFunction() = default;
  StreamFunction(const StreamFunction&) = delete;
  StreamFunction& operator=(const StreamFunction&) = delete;
  virtual ~StreamFunction() = default;

  /// Sets ψ. It is NaN where it has no value, and its constant is chosen so that it has the same
  /// mean as `level` over the other points. Returns the misfit: the norm of the flow that ψ does
  /// not describe, over that of the whole flow.
  double find(const Field& flow, const Slab& level, Slab& psi) const;

protected:
  /// Sets ψ with any constant, and returns the misfit.
  virtual double fit(const Field& flow, Slab& psi) const = 0;
};

/// Whether the stream function needs only transforms, and no sparse factor.
[[nodiscard]] bool has_direct_stream_function(const ResolvedGeometry& geometry);

/// ψ sits where the potential of `make_potentials` does, and a mesh must have the flow on its
/// cells. The constraint supplies the weights, and must outlive the result. Collective.
[[nodiscard]] std::unique_ptr<StreamFunction> make_stream_function(const Geometry& geometry,
                                                                   const Constraint& constraint);

}  // namespace divfree
