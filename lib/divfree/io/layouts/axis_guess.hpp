#pragma once

// Internal: which axis is which, from shapes alone.

#include <optional>
#include <string>
#include <vector>

#include "divfree/io/read_options.hpp"

namespace divfree::layouts {

inline constexpr Index most_channels = 8;

struct ShapeClues {
  std::vector<Index> shape;
  /// Some of x, y and z, or p.
  std::string letters;
  /// The extent of each, or 0 if that is unknown. One more is allowed too, for cell edges.
  std::vector<Index> extents;
  /// Whether `letters` are known to be in stored order.
  bool is_ordered = false;
  /// Whether the dataset must have an axis of components, and how many they should be.
  bool has_channels = false;
  Index dimension = 0;
  /// How many times the file lists; 0 if it lists none.
  Index times = 0;
  /// What a single further axis is; 0 if that matters and is unknown.
  char further = 0;
  /// Whether mistaking samples for times, or space for either, would change the outcome.
  bool frames_matter = false;
  /// Whether it is usual for samples and times to follow space.
  bool frames_may_trail = false;
};

struct AxisGuess {
  std::string axes;
  /// Whether the shapes allow another choice of the spatial axes or of the components.
  bool is_one_of_several = false;
};

/// Spatial axes are neighbours, and the components lie directly before or after them. Of several
/// readings, the one with space latest and in x, y, z order is taken.
[[nodiscard]] std::optional<AxisGuess> guess_axes(const ShapeClues& clues);

}  // namespace divfree::layouts
