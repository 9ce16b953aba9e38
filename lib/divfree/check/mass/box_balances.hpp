#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "divfree/operators/grid/grid_divergence.hpp"

namespace divfree {

/// The balances of a whole box without a metric. They are those of its sparse matrices, but come
/// several times as fast from the operators of its axes. Every function is collective.
class BoxBalances {
public:
  explicit BoxBalances(std::shared_ptr<const GridDivergence> divergence);

  [[nodiscard]] const Divergence& divergence() const { return *divergence_; }
  /// The balance of a field that has only component c.
  [[nodiscard]] Slab term(std::size_t c, const Slab& component) const;

private:
  struct Term {
    TensorProduct differences;
    std::optional<FourierDerivative> fourier;  ///< Follows them in a spectral scheme.
  };

  std::shared_ptr<const GridDivergence> divergence_;
  std::vector<Term> terms_;
  mutable LineSweep sweep_;
};

}  // namespace divfree
