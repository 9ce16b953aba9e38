#pragma once

#include <span>
#include <vector>

#include "divfree/arrays/symmetric_rows.hpp"

namespace divfree {

/// Groups of one rank's unknowns, each of which is a single unknown on a coarser level.
struct Aggregates {
  static constexpr SymmetricRows::Local none = -1;
  std::vector<SymmetricRows::Local> of;  ///< The aggregate of each unknown, or `none`.
  SymmetricRows::Local count = 0;

  /// For each aggregate, the sum of its members' values.
  void sum(std::span<const double> values, std::span<double> sums) const;
};

/// A level's aggregates, and the matrix Pᵀ A P without its remote entries. P copies the value of
/// each aggregate to its members.
struct Coarsening {
  Aggregates aggregates;
  SymmetricRows matrix;
};

/// Groups up to eight unknowns that are strongly coupled, by pairing them three times over. On a
/// uniform grid those are blocks of 2 × 2 × 2 points of one checkerboard. Elsewhere they follow the
/// short edges of stretched cells, and never cross a wall. An unknown that its diagonal entry
/// dominates needs no coarse level, and is in no aggregate.
[[nodiscard]] Coarsening coarsen(const SymmetricRows& matrix);

}  // namespace divfree
