#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "divfree/base/portion.hpp"

namespace divfree {

/// Says which elements of a Gmsh file to keep for a portion of its cells. Cells are in the order of
/// their tags, which need not be that of the file. So a first pass takes a sample of the tags, and
/// a second keeps the cells whose tags lie between two of the sample, with all elements of lower
/// dimension. The whole mesh needs only one pass.
class GmshSelection {
public:
  /// `precedes` is said of the latest cell before the portion, as far as the pass has come.
  enum class Use { none, precedes, kept };

  /// Without a portion, nothing is kept.
  GmshSelection(std::optional<Portion> portion, std::uintmax_t file_bytes);

  /// Each pass calls this once for every element.
  [[nodiscard]] Use use_of(Index tag, int dimension);
  /// Ends the first pass, and returns whether a second is needed.
  [[nodiscard]] bool choose();
  /// The highest dimension of any element.
  [[nodiscard]] int dimension() const { return dimension_; }

private:
  /// Whether a cell belongs before the one at that place in the sorted sample.
  [[nodiscard]] bool is_before(Index tag, Index place) const;

  std::optional<Portion> portion_;
  Index stride_;
  int dimension_ = 0;
  std::array<Index, 4> counts_{};
  std::array<std::vector<Index>, 4> samples_;
  std::optional<Range> chosen_;  ///< Places in the sample of the highest dimension.
  std::optional<Index> preceding_tag_;
};

}  // namespace divfree
