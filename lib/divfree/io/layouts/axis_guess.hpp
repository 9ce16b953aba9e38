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
  /// The spatial axes to look for: some of x, y and z, or else p.
  std::string letters;
  /// The extent of each of those axes, or 0 if it is unknown. The coordinates may be cell edges, of
  /// which there is one more.
  std::vector<Index> extents;
  /// Whether `letters` are known to be in stored order.
  bool is_ordered = false;
  /// Whether the dataset must have an axis of components, and how many they should be.
  bool has_channels = false;
  Index dimension = 0;
  /// How many times the file lists; 0 if it lists none.
  Index times = 0;
  /// What a single axis beside space and channels stands for: n or t, or 0 if that is unknown and
  /// matters.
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

/// Guesses the axes, assuming that the spatial ones are neighbours and that the components lie
/// directly before or after them. Of several readings, it takes the one that has space last and in
/// x, y, z order.
[[nodiscard]] std::optional<AxisGuess> guess_axes(const ShapeClues& clues);

}  // namespace divfree::layouts
