#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "divfree/base/error.hpp"
#include "divfree/check/pde/figures.hpp"

namespace divfree::pde {

/// Sums the differences between values and their targets.
class MisfitSum {
public:
  /// `errors` bound the difference for exact data. A value that is NaN is passed over.
  void add(double value, double target, double weight, const FloorParts& errors) {
    if (std::isnan(value)) return;
    is_finite_ = is_finite_ && std::isfinite(target);
    targets_.add({target, target});
    largest_ = std::max(largest_, std::abs(value - target));
    weight_ += weight;
    squares_ += weight * (value - target) * (value - target);
    target_squares_ += weight * target * target;
    error_squares_ += weight * errors.total() * errors.total();
    errors_.add(weight, errors);
  }

  /// Also widens `targets` by the condition's. Collective.
  Misfit finish(const Comm& comm, const Option& condition, Extent& targets) {
    if (comm.any(!is_finite_))
      refuse("{} is not finite at some points. Give values that are finite there", condition);
    std::array sums{weight_, squares_, target_squares_, error_squares_};
    comm.sum_each(sums);
    comm.sum_each(errors_.parts);
    const auto [weight, squares, target_squares, error_squares] = sums;
    targets.add(targets_.over_all_ranks(comm));
    if (weight == 0) return {};
    return {.weight = weight,
            .rms = std::sqrt(squares / weight),
            .largest = comm.max(largest_),
            .target = std::sqrt(target_squares / weight),
            .floor = std::sqrt(error_squares / weight),
            .limit = errors_.largest()};
  }

private:
  double weight_ = 0;
  double squares_ = 0;
  double target_squares_ = 0;
  double error_squares_ = 0;
  FloorParts errors_;
  double largest_ = 0;
  Extent targets_;
  bool is_finite_ = true;
};

}  // namespace divfree::pde
