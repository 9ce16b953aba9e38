#pragma once

#include <span>
#include <vector>

#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/operators/weighted_norm.hpp"

namespace divfree {

/// The norm of a whole box, where a value's weight is the product of one factor for each axis.
class GridNorm final : public WeightedNorm {
public:
  explicit GridNorm(std::span<const AxisOperator> axes);

  [[nodiscard]] bool is_active(Index /*number*/) const override { return true; }
  [[nodiscard]] bool all_active() const override { return true; }
  void multiply_by_weights(Field& v) const override;
  void divide_by_weights(Field& v) const override;

private:
  /// Value k of plane i has the weight of_planes[i] · within_plane[k].
  struct ComponentWeights {
    std::vector<double> of_planes;
    std::vector<double> within_plane;
  };

  [[nodiscard]] double measure(const Field& u, double factor, const Field& v,
                               double scale) const override;
  /// Replaces each value by operation(value, weight).
  template <class Operation>
  void combine_with_weights(Field& v, Operation operation) const;

  std::vector<ComponentWeights> weights_;
};

}  // namespace divfree
