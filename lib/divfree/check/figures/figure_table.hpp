#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "divfree/check/figures/frame_figures.hpp"

namespace divfree {

/// The figures of all frames, under the keys by which users know them, in the programs' JSON and in
/// Python alike. docs/mass.md lists them.
struct FigureTable {
  /// The levels of a key. They are kept apart, because the name of a side may hold a dot.
  using Path = std::vector<std::string>;

  /// Each has a number for each frame, which is NaN where the frame lacks the figure.
  std::vector<std::pair<Path, std::vector<double>>> columns;
  /// Each has the energies of the shells for each frame.
  std::vector<std::pair<Path, std::vector<std::vector<double>>>> spectra;
  /// Each outlet, as it is in the first frame that has it.
  std::vector<Outlet> outlets;
};

/// `letters` are those of the geometry's axes. A figure that the given fields cannot show is left
/// out. Does not communicate.
[[nodiscard]] FigureTable tabulate(std::span<const CheckedFrame* const> frames,
                                   const std::string& letters, FlowKind flow, bool has_density);

}  // namespace divfree
