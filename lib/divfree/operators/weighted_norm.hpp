#pragma once

#include "divfree/arrays/field.hpp"

namespace divfree {

/// The norm ‖u‖_W = √(Σ Wᵢ uᵢ²), whose weights say what a change of each value costs.
///
/// A value is active if it has a weight. Those inside a solid, outside a mask or at a node that no
/// cell uses have none: no balance reads them, so they may be anything, even NaN.
class WeightedNorm {
public:
  WeightedNorm() = default;
  WeightedNorm(const WeightedNorm&) = delete;
  WeightedNorm& operator=(const WeightedNorm&) = delete;
  virtual ~WeightedNorm() = default;

  /// `number` counts this rank's values, one component after another, as `for_each_value` does.
  [[nodiscard]] virtual bool is_active(Index number) const = 0;
  /// Whether every value on every rank is active.
  [[nodiscard]] virtual bool all_active() const = 0;

  /// These two leave the values that are not active as they are.
  virtual void multiply_by_weights(Field& v) const = 0;
  virtual void divide_by_weights(Field& v) const = 0;

  /// ‖u‖_W. `scale` should be near the largest value, to keep the squares in range. Collective.
  [[nodiscard]] double of(const Field& u, double scale) const { return measure(u, 0, u, scale); }
  /// ‖u − v‖_W, with the same `scale`. Collective.
  [[nodiscard]] double distance(const Field& u, const Field& v, double scale) const {
    return measure(u, 1, v, scale);
  }

private:
  /// ‖u − factor · v‖_W, or 0 if the scale is 0.
  [[nodiscard]] virtual double measure(const Field& u, double factor, const Field& v,
                                       double scale) const = 0;
};

}  // namespace divfree
