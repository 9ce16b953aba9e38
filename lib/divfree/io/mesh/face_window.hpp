#pragma once

// Internal: VTK stores the faces of all polyhedra in one table, and for each cell the numbers of
// its faces there.

#include <algorithm>
#include <deque>
#include <vector>

#include "divfree/io/mesh/number_stream.hpp"

namespace divfree {

/// Reads the next `count` numbers of faces, and returns how far any lies behind an earlier one.
/// That is 0 in the files that VTK writes, where each cell has faces of its own.
[[nodiscard]] inline Index longest_step_back(NumberStream& uses, Index count) {
  double highest = 0;
  double longest = 0;
  for (count = std::min(count, uses.left()); count > 0; --count) {
    const double face = uses.next();
    highest = std::max(highest, face);
    longest = std::max(longest, highest - face);
  }
  return static_cast<Index>(std::min(longest, 0x1p53));
}

/// Reads a table of faces in order, and keeps only those that a cell may yet use.
class FaceWindow {
public:
  explicit FaceWindow(Index step_back) : step_back_(step_back) {}

  /// Returns the nodes of a face. `table.next()` gives those of each face in turn.
  template <class Table>
  const std::vector<Index>& face(Index number, Table& table) {
    for (; read_ <= number; ++read_) {
      if (std::ssize(kept_) > step_back_) kept_.pop_front();
      kept_.push_back(table.next());
    }
    return kept_.at(number - (read_ - std::ssize(kept_)));
  }

private:
  Index step_back_;
  Index read_ = 0;
  std::deque<std::vector<Index>> kept_;
};

}  // namespace divfree
