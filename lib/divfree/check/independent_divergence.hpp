#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// Measures divergence by another scheme than the enforced one. It shows patterns that the enforced
/// scheme cannot see, such as a zigzag from point to point under central differences.
class IndependentDivergence {
public:
  IndependentDivergence() = default;
  IndependentDivergence(const IndependentDivergence&) = delete;
  IndependentDivergence& operator=(const IndependentDivergence&) = delete;
  virtual ~IndependentDivergence() = default;

  [[nodiscard]] virtual std::string_view scheme() const = 0;
  /// The largest relative divergence of a flux, less any source, which is a scalar at the nodes or
  /// cells. Balances that touch NaN are left out. Collective.
  [[nodiscard]] virtual double measure(const Field& flux, const Slab* source,
                                       std::span<const double> component_scales) = 0;
};

/// On a grid the other scheme is `box`. If `box` or `staggered` is enforced, it is `central2`, with
/// face values first averaged to the centres. Collective.
[[nodiscard]] std::unique_ptr<IndependentDivergence> make_independent_divergence(
    const Geometry& geometry);

/// The independent divergence of a mesh: the flux out of each cell, by the linear interpolant of
/// the values on its nodes. Values on cells are first averaged to the nodes.
[[nodiscard]] std::unique_ptr<IndependentDivergence> cellwise_divergence(const Comm& comm,
                                                                         const MeshDomain& domain);

}  // namespace divfree
