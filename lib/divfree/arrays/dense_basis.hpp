#pragma once

#include <span>
#include <vector>

#include "divfree/arrays/lanes.hpp"

namespace divfree {

/// A square matrix V that has no fast transform, and so is applied to lines by matrix products.
///
/// If each column is even or odd about the middle of the line, the even columns see only the sums
/// xⱼ + xₙ₋₁₋ⱼ and the odd ones only the differences, which halves the work.
///
/// The products work on Lanes, as the FFT does. OpenBLAS would copy the matrix and the lines again
/// for each batch, and uses narrow registers on processors that are newer than itself.
class DenseBasis {
public:
  /// `columns` has the n × n matrix by columns.
  DenseBasis(Index n, std::span<const double> columns);
  /// V has the even columns and then the odd ones. Each is given by its first half, and an even one
  /// also by its middle entry if n is odd.
  DenseBasis(Index n, std::span<const double> even_columns, std::span<const double> odd_columns);

  /// Multiplies by Vᵀ. `from` and `to` may be the same lines.
  void analyse(const ConstLines& from, const Lines& to) const;
  /// Multiplies by V.
  void synthesise(const Lines& lines) const;

private:
  /// A square block on the diagonal of V, once the lines are folded into sums and differences.
  struct Block {
    Block(Range rows, std::span<const double> columns);
    Range rows;
    /// The block's transpose and the block, in the order in which the product reads them.
    std::vector<double> analysis, synthesis;
  };

  void multiply(const ConstLines& from, const Lines& to, bool is_analysis) const;
  /// Replaces each pair of mirrored points by its sum and its difference. It is its own transpose.
  void fold(Lanes* rows) const;

  std::vector<Block> blocks_;
  /// The row of each point. Mirrored points have the same place in their two blocks.
  std::vector<Index> point_rows_;
  std::vector<Index> mode_rows_;
};

}  // namespace divfree
