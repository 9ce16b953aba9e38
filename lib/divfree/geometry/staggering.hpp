#pragma once

#include <map>
#include <span>
#include <string>

#include "divfree/geometry/axis.hpp"

namespace divfree {

/// Which face a cell stores, along the axes where it stores only one. A key is an axis, or empty
/// for every axis that no other key names. The low face has the smaller coordinate.
struct StoredFaces : std::map<std::string, Faces> {
  using map::map;
  /// The same face along every axis.
  StoredFaces(Faces all) : map{{"", all}} {}

  /// It is low where nothing is said.
  [[nodiscard]] Faces along(char letter) const;
};

/// Where a component sits along its own axis, in relation to n cells.
enum class Staggering {
  none,     ///< On their centres.
  low,      ///< On the face of each that has the smaller coordinate.
  high,     ///< On the other face of each.
  both,     ///< On all n + 1 faces.
  inner,    ///< On the n − 1 faces between them.
  unclear,  ///< Somewhere else.
};
[[nodiscard]] std::string_view name(Staggering staggering);

/// Compares a component's coordinates with those of the centres. Both are in stored order, and grow
/// in the direction of the component.
///
/// `shift` counts only if the coordinates do not tell, as when both merely number the points. It is
/// negative if each face comes before its cell in stored order, positive if after, and otherwise 0.
[[nodiscard]] Staggering staggering_of(std::span<const double> centres,
                                       std::span<const double> faces, double shift = 0);

}  // namespace divfree
