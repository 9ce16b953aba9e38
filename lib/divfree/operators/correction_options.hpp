#pragma once

#include <string_view>

#include "divfree/geometry/axis.hpp"
#include "divfree/operators/norm.hpp"

namespace divfree {

/// The kinds of side from which a mismatch between the input and the held values is spread inward.
struct SpreadSides {
  bool walls = true;
  bool fixed = true;

  /// The words of the report.
  [[nodiscard]] std::string_view name() const {
    if (walls == fixed) return walls ? "on" : "off";
    return walls ? "off at fixed sides" : "off at walls";
  }
};

/// The choices that decide which divergence-free field counts as the nearest.
struct CorrectionOptions {
  Norm norm = Norm::points;
  SpreadSides spread;

  /// Whether a mismatch on this kind of side is spread. Under Norm::volume, the projection itself
  /// removes the flow through a slip wall smoothly. Spreading is needed there only where the
  /// weights differ from the volumes: under Norm::points, if the spacing `is_graded`.
  [[nodiscard]] bool spreads_from(Side kind, bool is_graded = true) const {
    if (kind == Side::fixed) return spread.fixed;
    return spread.walls &&
           (kind == Side::noslip || (kind == Side::wall && norm == Norm::points && is_graded));
  }
  [[nodiscard]] bool spreads_from(const Axis& axis, int end) const {
    return spreads_from(axis.sides.at(end), !axis.is_uniform());
  }
  /// Whether the flow through a wall that lies between the values, and so holds none, is spread.
  [[nodiscard]] bool spreads_leaks() const { return spreads_from(Side::wall); }
};

/// The orthogonal projection under the volumes, which measurements and the Helmholtz split need.
inline constexpr CorrectionOptions by_volumes{.norm = Norm::volume,
                                              .spread = {.walls = false, .fixed = false}};

}  // namespace divfree
