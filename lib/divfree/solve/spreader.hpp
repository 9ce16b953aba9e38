#pragma once

#include <memory>

#include "divfree/operators/constraint.hpp"

namespace divfree {

struct SpreadingStep;

/// Carries out the steps of a constraint's Spreading; see operators/spreading.hpp.
///
/// Below, Q is the map that clears the held values. A step's linear system is set up only when
/// there first is a mismatch for it to spread. Every function is collective.
class Spreader {
public:
  /// The constraint must outlive it.
  explicit Spreader(const Constraint& constraint);
  Spreader(const Spreader&) = delete;
  Spreader& operator=(const Spreader&) = delete;
  ~Spreader();

  /// Whether the constraint has steps for a mismatch in the held values, and for leaks.
  [[nodiscard]] bool spreads_mismatch() const;
  [[nodiscard]] bool spreads_leaks() const;

  /// Given v as u with its held values imposed, adds the continuation of v − u to the free values
  /// of v. This is a linear map, v += Q R (u − v).
  /// @throws Error if a system cannot be solved.
  void spread_mismatch(const Field& u, Field& v);
  /// Multiplies by Rᵀ, in place.
  void transpose_mismatch(Field& gradient);

  /// Given the balance D v − g, takes the flow through walls off the free values of v. This is a
  /// linear map, v −= Q T balance.
  void spread_leaks(const Slab& balance, Field& v) const;
  /// Multiplies by Tᵀ.
  [[nodiscard]] Slab transpose_leaks(Field gradient) const;

private:
  struct Solvers;
  /// Multiplies by the inverse of the step's system, in place.
  void solve(const SpreadingStep& step, Slab& values);

  const Constraint& constraint_;
  const HeldValues& held_values_;
  std::unique_ptr<Solvers> solvers_;
};

}  // namespace divfree
