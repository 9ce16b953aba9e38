#pragma once

#include <memory>

#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/mesh_domain.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

/// Divergence by another scheme than the enforced one, to show what that one cannot see.
class IndependentDivergence {
public:
  IndependentDivergence() = default;
  IndependentDivergence(const IndependentDivergence&) = delete;
  IndependentDivergence& operator=(const IndependentDivergence&) = delete;
  virtual ~IndependentDivergence() = default;

  [[nodiscard]] virtual std::string_view scheme() const = 0;
  /// The relative divergence, less any source, which is a scalar at the nodes or cells. Balances
  /// that touch NaN are left out. Collective.
  [[nodiscard]] virtual double measure(const Field& flux, const Slab* source,
                                       std::span<const double> component_scales) = 0;
};

/// `box` for most schemes; `central2` for `box`, and for face values, which are averaged to
/// centres.
[[nodiscard]] std::unique_ptr<IndependentDivergence> independent_divergence(const Domain& domain,
                                                                            Scheme enforced);
/// The flux out of each cell. Values on cells are first averaged to the nodes.
[[nodiscard]] std::unique_ptr<IndependentDivergence> independent_divergence(
    const Comm& comm, const MeshDomain& domain);

}  // namespace divfree
