#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/base/index.hpp"

namespace divfree {

/// The connected regions of a graph whose vertices, called rows, are shared among the ranks.
/// All the open regions share one number, and each closed region has a number of its own.
class Regions {
public:
  static constexpr Index all_open = 0;
  static constexpr Index first_closed = 1;

  enum class Kind : std::uint8_t {
    closed,
    open,      ///< Such a row makes its whole region open.
    isolated,  ///< Such a row is a closed region by itself, but still connects its neighbours.
  };

  /// `own` is the numbers of this rank's rows, and `kinds` has an entry for each. The first row of
  /// each pair of `neighbours` must be among them. Collective.
  Regions(const Comm& comm, Range own, const std::vector<std::pair<Index, Index>>& neighbours,
          const std::vector<Kind>& kinds);

  /// The number of closed regions, plus one.
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index of(Index local_row) const { return labels_[local_row]; }

  /// The sum of the values in each region. Collective.
  [[nodiscard]] std::vector<double> sum(std::span<const double> values) const;
  /// The sum of a · b in each region. Collective.
  [[nodiscard]] std::vector<double> dot(std::span<const double> a, std::span<const double> b) const;
  /// Sets y += factors[region] · x in each row.
  void add(const std::vector<double>& factors, std::span<const double> x,
           std::span<double> y) const;

private:
  Comm comm_;
  Index size_ = first_closed;
  std::vector<Index> labels_;
};

}  // namespace divfree
