#pragma once

#include "divfree/base/comm.hpp"
#include "divfree/geometry/grid.hpp"

namespace divfree {

/// The memory that every rank can count on: its share of the node or the job, or its own limit.
class MemoryLimit {
public:
  /// Collective.
  explicit MemoryLimit(const Comm& world);

  /// Beyond its arrays, a rank needs about this much for libraries and buffers.
  static constexpr double overhead = 100e6;

  [[nodiscard]] double bytes() const { return bytes_; }
  /// @throws Error if arrays of this size cannot fit.
  void require(double array_bytes) const;

private:
  double bytes_;
};

/// What a scheme's 1-D operators and their modes take. Every rank holds all of them.
[[nodiscard]] double operator_bytes(const Grid& grid);

}  // namespace divfree
