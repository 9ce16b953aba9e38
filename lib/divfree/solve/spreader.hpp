#pragma once

#include <memory>

#include "divfree/operators/constraint.hpp"

namespace divfree {

/// Carries out a constraint's Spreading. A system is set up only once there is a mismatch to
/// spread. Every function is collective.
class Spreader {
public:
  /// The constraint must outlive it.
  explicit Spreader(const Constraint& constraint);
  Spreader(const Spreader&) = delete;
  Spreader& operator=(const Spreader&) = delete;
  ~Spreader();

  /// v is u with its held values imposed. Adds the continuation of v − u to v's free values.
  /// @throws Error if a system cannot be solved.
  void spread(const Field& u, Field& v);

  /// That is v += Q R (u − v), where Q clears the held values. Multiplies by Rᵀ, in place.
  void apply_transpose(Field& gradient);

  /// Takes the flow through walls off v's free values, as v −= Q T `balance`, where that is D v −
  /// g.
  void spread_leaks(const Slab& balance, Field& v) const;
  /// Tᵀ `gradient`
  [[nodiscard]] Slab leaks_transposed(Field gradient) const;

private:
  struct Solvers;
  void solve(const SpreadingStep& step, Slab& values);

  const Constraint& constraint_;
  std::unique_ptr<Solvers> solvers_;
};

}  // namespace divfree
