#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "divfree/arrays/field.hpp"

namespace divfree {

/// Weights for the values of a field that are positive at only a few of them, as along the sides.
/// The sums are collective.
class FewWeights {
public:
  FewWeights() = default;
  explicit FewWeights(const Field& weights) : components_(weights.size()) {
    for (std::size_t c = 0; c < weights.size(); ++c) {
      for (Index p = 0; p < weights[c].size(); ++p) {
        if (weights[c].values()[p] > 0) components_[c].emplace_back(p, weights[c].values()[p]);
      }
    }
  }

  /// Σ weight · |value| over one component.
  [[nodiscard]] double magnitude(const Field& field, std::size_t c) const {
    double sum = 0;
    for (const auto& [p, weight] : components_[c]) sum += weight * std::abs(field[c].values()[p]);
    return field[c].comm().sum(sum);
  }
  /// The same over all components.
  [[nodiscard]] double magnitude(const Field& field) const {
    double sum = 0;
    for (std::size_t c = 0; c < field.size(); ++c) sum += magnitude(field, c);
    return sum;
  }
  /// √(Σ weight · value²)
  [[nodiscard]] double norm(const Field& field) const {
    double sum = 0;
    for (std::size_t c = 0; c < field.size(); ++c) {
      for (const auto& [p, weight] : components_[c])
        sum += weight * field[c].values()[p] * field[c].values()[p];
    }
    return std::sqrt(field[0].comm().sum(sum));
  }
  /// How many equal terms would spread `magnitude` as widely: (Σ |term|)² / Σ term².
  [[nodiscard]] double effective_count(const Field& field) const {
    double squares = 0;
    for (std::size_t c = 0; c < field.size(); ++c) {
      for (const auto& [p, weight] : components_[c])
        squares += std::pow(weight * field[c].values()[p], 2);
    }
    return std::pow(magnitude(field), 2) / field[0].comm().sum(squares);
  }
  /// Sets the values that have a weight.
  void fill(Field& field, double value) const {
    for (std::size_t c = 0; c < field.size(); ++c) {
      for (const auto& [p, weight] : components_[c]) field[c].values()[p] = value;
    }
  }

private:
  std::vector<std::vector<std::pair<Index, double>>> components_;  ///< Places and weights.
};

}  // namespace divfree
