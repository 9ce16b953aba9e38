#pragma once

#include <memory>

#include "divfree/operators/constraint.hpp"
#include "divfree/operators/potentials.hpp"

namespace divfree {

/// Finds the stream function of a divergence-free 2-D flow. Unlike CurlFit's potential it is free
/// on the boundary, and so carries through-flow and circulation. Everything is collective.
class StreamFunction {
public:
  StreamFunction() = default;
  StreamFunction(const StreamFunction&) = delete;
  StreamFunction& operator=(const StreamFunction&) = delete;
  virtual ~StreamFunction() = default;

  /// Sets ψ, with NaN where it has no value and otherwise the mean that `level` has there. Returns
  /// the norm of the flow that ψ does not describe, over that of all of it.
  double find(const Field& flow, const Slab& level, Slab& psi) const;

protected:
  /// The same, with any constant.
  virtual double fit(const Field& flow, Slab& psi) const = 0;
};

/// Whether a box without obstacles needs only transforms, and no sparse factor.
[[nodiscard]] bool has_direct_stream_function(const Grid& grid);

/// The constraint supplies the weights, and must outlive the result. ψ sits where Potentials' does.
[[nodiscard]] std::unique_ptr<StreamFunction> make_stream_function(const Domain& domain,
                                                                   Scheme scheme,
                                                                   const Slab* states,
                                                                   const Constraint& constraint);
/// The flow is on the cells, and ψ on the nodes.
[[nodiscard]] std::unique_ptr<StreamFunction> make_stream_function(const Comm& comm,
                                                                   const MeshDomain& domain,
                                                                   const Shape& node_shape);

}  // namespace divfree
