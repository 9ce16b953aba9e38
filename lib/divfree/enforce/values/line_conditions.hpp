#pragma once

#include <optional>
#include <vector>

#include "divfree/arrays/stencil.hpp"
#include "divfree/enforce/values/value_locations.hpp"

// Conditions at the ends of a grid's lines, as matrices along one axis.

namespace divfree {

/// An end of an axis whose values are prescribed, or follow by symmetry from a side's that are.
struct HeldEnd {
  int end;  ///< 0 for the low side, and 1 for the high.
  double position;
  Symmetry to_given;  ///< Maps this side onto one whose values are prescribed.
};

[[nodiscard]] std::vector<HeldEnd> find_held_ends(const ResolvedGeometry& geometry, int a,
                                                  const std::vector<Symmetry>& group);

/// The conditions L u = g on a line of values, and two ways to meet them. Since L Φ = L S = I,
/// adding either Φ (g − L u) or S (g − L u) to u does so.
struct LineConditions {
  Stencil read;    ///< L
  Stencil smooth;  ///< Φ, which fades inward.
  Stencil sharp;   ///< S, which changes only the outermost values.

  /// I − S L. A change that has passed through it cannot disturb the conditions.
  [[nodiscard]] Stencil guard() const {
    return Stencil::identity(read.columns()) + (sharp * read).scaled(-1);
  }
};

/// Returns Φ (L Φ)⁻¹, for one or two conditions.
[[nodiscard]] Stencil normalised(const Stencil& read, const Stencil& lift);

/// The conditions on a component along axis a, if there are any. `part` is the blend's reach as a
/// part of the axis.
[[nodiscard]] std::optional<LineConditions> line_conditions(const ValueLocations& locations, int c,
                                                            int a, const std::vector<HeldEnd>& ends,
                                                            double part);

/// Where a mask hides part of a side, the side's residual is NaN. This continues the residual into
/// such gaps, layer by layer, so that the edge of the mask casts no step into the field.
void fill_gaps(Slab& residual, int axis);

}  // namespace divfree
