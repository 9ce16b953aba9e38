#pragma once

#include <memory>

#include "divfree/domain/domain.hpp"
#include "divfree/domain/mesh_domain.hpp"
#include "divfree/operators/scheme.hpp"

namespace divfree {

/// Divergence by another scheme than the enforced one, to show what that one cannot see.
class SecondOpinion {
public:
  SecondOpinion() = default;
  SecondOpinion(const SecondOpinion&) = delete;
  SecondOpinion& operator=(const SecondOpinion&) = delete;
  virtual ~SecondOpinion() = default;

  [[nodiscard]] virtual std::string_view scheme() const = 0;
  /// The relative divergence, less any source, which is a scalar at the nodes or cells. Balances
  /// that touch NaN are left out. Collective.
  [[nodiscard]] virtual double measure(const Field& flux, const Slab* source,
                                       std::span<const double> speeds) = 0;
};

/// `box` for most schemes; `central2` for `box`, and for face values, which are averaged to
/// centres.
[[nodiscard]] std::unique_ptr<SecondOpinion> second_opinion(const Domain& domain, Scheme enforced);
/// The flux out of each cell. Values on cells are first averaged to the nodes.
[[nodiscard]] std::unique_ptr<SecondOpinion> second_opinion(const Comm& comm,
                                                            const MeshDomain& domain);

}  // namespace divfree
