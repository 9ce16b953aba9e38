#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/run/rank_groups.hpp"

namespace divfree {

/// The memory that every rank can count on: its share of the node or the job, or its own limit.
class MemoryLimit {
public:
  /// Collective.
  explicit MemoryLimit(const Comm& world);

  /// Beyond its arrays, a rank needs about this many bytes for libraries and buffers.
  static constexpr double overhead = 100e6;

  /// @throws Error if arrays of this size cannot fit.
  void require(double array_bytes) const;

private:
  double bytes_;
};

/// The arrays that a program keeps, as float64 values for each point of a frame.
struct MemoryNeeds {
  /// What it keeps for each frame of a batch, such as a result. The input does not count.
  double values_per_frame = 0;
  /// What it keeps only once, such as a solver's matrices and vectors.
  double working_values = 0;
  /// Whether it builds a scheme's operators, which every rank holds for the whole of each axis.
  bool builds_axis_operators = false;
};

/// Gives a program's needs for each of its inputs.
using NeedsOfInput = std::function<MemoryNeeds(std::size_t input_index)>;

/// The most memory that the arrays and the figures of a run over fields take on any rank.
/// `exported_arrays` is the number of arrays for ParaView, and 0 without an export.
[[nodiscard]] double bytes_per_rank(const std::vector<InputField>& inputs, const Grouping& groups,
                                    const NeedsOfInput& needs_of, std::size_t exported_arrays);

}  // namespace divfree
