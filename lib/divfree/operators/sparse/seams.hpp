#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "divfree/operators/discretisation.hpp"

namespace divfree {

/// The values that are stored more than once, as at the repeated end of a periodic axis.
/// Every function is collective.
class Seams {
public:
  explicit Seams(Discretisation& from) : values_(std::move(from.seam_values)) {
    if (from.layout.comm().any(!values_.empty()))
      means_.emplace(from.layout.comm(), from.seam_means, from.layout.own().size());
  }

  /// Whether any rank has such a value.
  [[nodiscard]] bool any() const { return means_.has_value(); }

  /// Replaces each copy of a value by the mean of all its copies.
  void join(std::vector<double>& flat) const {
    if (!means_) return;
    const std::vector<double> means = *means_ * flat;
    for (std::size_t k = 0; k < means.size(); ++k) flat[values_[k]] = means[k];
  }

private:
  std::vector<Index> values_;
  std::optional<SparseMatrix> means_;
};

}  // namespace divfree
