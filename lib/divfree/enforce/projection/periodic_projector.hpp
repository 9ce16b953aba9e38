#pragma once

#include <memory>
#include <optional>

#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// The spectral projection of a periodic box on one rank, done in a single step in Fourier space:
///     v̂ = û − k (k · û) / |k|².
/// It is exact to rounding, so it measures nothing, and it is its own adjoint.
class PeriodicProjector {
public:
  /// Whether this class gives the same result as a Projector would.
  [[nodiscard]] static bool suits(const Domain& domain, Scheme scheme);

  explicit PeriodicProjector(const Domain& domain);

  /// The field that `project` works on. The caller fills it, and reads the result from it.
  [[nodiscard]] Field& field();
  /// Projects the field in place. Returns false, and spoils the field, if it is not finite, if its
  /// transform overflows, or if so little of it is left that the result needs refining.
  [[nodiscard]] bool project();

private:
  struct State;
  std::shared_ptr<State> state_;
};

/// The periodic projector of a geometry, if that is a whole box which it suits.
[[nodiscard]] std::optional<PeriodicProjector> make_periodic_projector(const Geometry& geometry);

}  // namespace divfree
