#pragma once

#include <vector>

#include "divfree/base/index.hpp"

namespace divfree::documents {

/// What the nodes or the cells of one piece become in the joined mesh.
struct PieceRows {
  /// Consecutive rows that have consecutive places there.
  struct Run {
    Index row = 0;
    Index place = 0;
    Index length = 0;
    /// Whether their values count. Those of a ghost do not, if another piece owns the same place.
    bool is_source = false;
  };

  Index count = 0;  ///< With the rows that have no place, and so are in no run.
  std::vector<Run> runs;

  /// Sources must be added in the order of their rows.
  void add(Index row, Index place, bool is_source) {
    const auto goes_on = [&](const Run& run) {
      return run.row + run.length == row && run.place + run.length == place &&
             run.is_source == is_source;
    };
    if (runs.empty() || !goes_on(runs.back())) runs.push_back({row, place, 0, is_source});
    ++runs.back().length;
  }

  /// The place of each row, or −1.
  [[nodiscard]] std::vector<Index> places() const {
    std::vector<Index> all(count, -1);
    for (const Run& run : runs) {
      for (Index k = 0; k < run.length; ++k) all[run.row + k] = run.place + k;
    }
    return all;
  }
};

/// The rows of each piece, and how many places they fill.
struct JoinedRows {
  std::vector<PieceRows> of_piece;
  Index places = 0;
};

}  // namespace divfree::documents
