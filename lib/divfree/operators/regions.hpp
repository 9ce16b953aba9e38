#pragma once

#include <span>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/base/index.hpp"

namespace divfree {

/// The connected regions of a distributed set of rows. Region 0 stands for all that are open, and
/// each closed one has a number of its own.
class Regions {
public:
  enum class Kind : std::uint8_t {
    closed,
    open,     ///< Opens its whole region.
    isolated  ///< Is a closed region by itself, though its neighbours still connect through it.
  };

  /// `own` are this rank's rows, and the first of each pair of `neighbours` is among them.
  /// Collective.
  Regions(const Comm& comm, Range own, const std::vector<std::pair<Index, Index>>& neighbours,
          const std::vector<Kind>& kinds);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index of(Index local_row) const { return labels_[local_row]; }

  /// Σ a · b over each region. Collective.
  [[nodiscard]] std::vector<double> dot(std::span<const double> a, std::span<const double> b) const;
  /// y += factors[region] · x
  void add(const std::vector<double>& factors, std::span<const double> x,
           std::span<double> y) const;

private:
  Comm comm_;
  Index size_ = 1;
  std::vector<Index> labels_;
};

}  // namespace divfree
