#pragma once

#include <array>
#include <span>
#include <vector>

#include "divfree/operators/discretisation.hpp"

namespace divfree {

/// A box that is cut into equal blocks, which are numbered with z running fastest.
struct Blocks {
  Point low{}, widths{};
  std::array<int, 3> counts{1, 1, 1};

  [[nodiscard]] int size() const { return counts[0] * counts[1] * counts[2]; }
  [[nodiscard]] int number_at(const Point& place) const;
  [[nodiscard]] Point centre(int number) const;
};

/// Groups the control volumes into a few regions. The frames of a run are measured apart, so a
/// field that is to be added up over time must be this small.
class BlockRegions {
public:
  /// Collective.
  explicit BlockRegions(const Discretisation& parts);

  [[nodiscard]] const Blocks& blocks() const { return blocks_; }
  /// The mean over each region, given the integral over each control volume. Collective.
  [[nodiscard]] std::vector<double> means(const Slab& integrals) const;

private:
  /// Control volumes in a row that lie in one region. A run begins where the one before it ends.
  struct Run {
    int region;
    Index end;
  };

  Blocks blocks_;
  std::vector<Run> runs_;
  std::vector<double> volumes_;
};

}  // namespace divfree
