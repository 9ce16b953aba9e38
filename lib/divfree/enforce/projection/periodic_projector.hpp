#pragma once

#include <memory>

#include "divfree/geometry/domain.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {

/// The spectral projection of a periodic box on one rank, fused in Fourier space:
///     v̂ = û − k (k · û) / |k|².
/// It is exact to rounding, so nothing is measured, and it is its own adjoint.
class PeriodicProjector {
public:
  [[nodiscard]] static bool suits(const Domain& domain, Scheme scheme);

  explicit PeriodicProjector(const Domain& domain);

  /// The field that `project` works on.
  [[nodiscard]] Field& field();
  /// In place. Returns false, and spoils the field, if its transform is not finite.
  [[nodiscard]] bool project();

private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace divfree
