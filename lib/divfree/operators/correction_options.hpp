#pragma once

#include "divfree/operators/norm.hpp"

namespace divfree {

/// The kinds of side from which a mismatch between the input and the held values is spread inward.
struct SpreadSides {
  bool walls = true;
  bool fixed = true;

  [[nodiscard]] std::string_view name() const {
    if (walls == fixed) return walls ? "on" : "off";
    return walls ? "off at fixed sides" : "off at walls";
  }
};

/// What decides which divergence-free field is the nearest.
struct CorrectionOptions {
  Norm norm = Norm::points;
  SpreadSides spread;

  /// Under the volumes, the projection takes the flow through a slip wall out smoothly by itself.
  /// It needs help only where the points' weights differ from those, so `is_graded` is false for a
  /// uniform axis.
  [[nodiscard]] bool spreads_from(Side kind, bool is_graded = true) const {
    if (kind == Side::fixed) return spread.fixed;
    return spread.walls &&
           (kind == Side::noslip || (kind == Side::wall && norm == Norm::points && is_graded));
  }
  [[nodiscard]] bool spreads_from(const Axis& axis, int end) const {
    return spreads_from(axis.sides.at(end), !axis.is_uniform());
  }
  /// The same for the flow through a wall that holds no value.
  [[nodiscard]] bool spreads_leaks() const { return spreads_from(Side::wall); }
};

/// The orthogonal projection under the volumes, which measurements and the Helmholtz split need.
inline constexpr CorrectionOptions by_volumes{Norm::volume, {false, false}};

}  // namespace divfree
