#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "divfree/operators/grid/grid_divergence.hpp"

namespace divfree {

/// Norms of one term t = ∂ₐmₐ of a divergence, where h is the step along each axis.
struct TermNorms {
  double size;       ///< ‖t‖
  double slopes;     ///< ‖h ∇t‖
  double curvature;  ///< ‖h² ∇²t‖
};

/// The balances of a whole box without a metric. They are those of its sparse matrices, but come
/// several times as fast from the operators of its axes. Every function is collective.
class BoxBalances {
public:
  explicit BoxBalances(std::shared_ptr<const GridDivergence> divergence);

  [[nodiscard]] const Divergence& divergence() const { return *divergence_; }
  /// The balance of a field that has only component c.
  [[nodiscard]] Slab term(std::size_t c, const Slab& component) const;
  /// The norms of that term by Parseval's theorem, which spares most of the transforms. There are
  /// none unless every axis is spectral, with distinct ends.
  [[nodiscard]] std::optional<TermNorms> norms_by_modes(std::size_t c, const Slab& component) const;

private:
  struct Term {
    TensorProduct differences;
    std::optional<FourierDerivative> fourier;  ///< Follows them in a spectral scheme.
  };

  std::shared_ptr<const GridDivergence> divergence_;
  std::vector<Term> terms_;
  /// These are empty unless there are norms by modes. Each slab has (hk)² for each mode: along one
  /// axis, and in the last summed over the axes.
  std::vector<Sinusoids> transforms_;
  std::vector<Slab> squared_wavenumbers_;
  mutable LineSweep sweep_;
};

}  // namespace divfree
