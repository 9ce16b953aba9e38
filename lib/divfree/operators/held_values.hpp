#pragma once

#include "divfree/operators/fixed_values.hpp"
#include "divfree/operators/laplacian.hpp"
#include "divfree/operators/source.hpp"

namespace divfree {

struct Spreading;

/// What had to change so that some field can have both the fixed values and the wanted divergence.
struct SolvabilityAdjustment {
  /// The net outflow that was removed from the closed region where it was largest.
  double imbalance = 0;
  /// The largest change of a fixed value, which includes the removal of any checkerboard.
  double adjustment = 0;
  /// The largest change of the source, per unit volume.
  double source_adjustment = 0;
};

/// The values that a projection may not choose: zeros at walls, given values on fixed sides, and
/// the repeated end of a periodic axis, which must equal the first. Every function is collective.
class HeldValues {
public:
  HeldValues() = default;
  HeldValues(const HeldValues&) = delete;
  HeldValues& operator=(const HeldValues&) = delete;
  virtual ~HeldValues() = default;

  /// Whether any value is held, so that `impose` can change a field.
  [[nodiscard]] virtual bool any() const = 0;
  /// Finds the null vectors of the Laplacian that `impose` needs, where the structure of the
  /// problem does not give them. Call it before `impose`; it repeats no work.
  virtual void find_null_space(const LinearSolve& solve, bool with_source) = 0;
  /// Gives v its held values. Then adjusts those and the source, which may be null, so that D v = g
  /// has a solution.
  /// @throws Error if a closed region does not balance, and `fixed` does not allow the change.
  virtual SolvabilityAdjustment impose(Field& v, const FixedValues& fixed,
                                       Source* source) const = 0;
  /// Sets the held values to zero.
  virtual void clear(Field& v) const = 0;
  /// Writes NaN to the values that are neither held nor free, such as those outside a mask. A
  /// result's writer then keeps the input's values there.
  virtual void blank_ignored(Field& v) const = 0;

  /// How a mismatch between the input and the held values is continued into the domain.
  [[nodiscard]] virtual const Spreading& spreading() const = 0;
  /// Turns such a continuation into a change of velocity. It is lessened where the user's weight
  /// trusts the input, and is zero at values that are not active. If it `is_mass_flux`, it is
  /// divided by the largest density, so that a heavy fluid's flux cannot hurl a light one about.
  virtual void temper(Field& continuation, bool is_mass_flux) const = 0;
};

}  // namespace divfree
