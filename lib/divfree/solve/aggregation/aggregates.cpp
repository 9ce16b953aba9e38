#include "divfree/solve/aggregation/aggregates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace divfree {
namespace {

using Local = SymmetricRows::Local;
constexpr Local none = Aggregates::none;

/// Calls visit(row, column, value) for each entry to the right of the diagonal.
template <class Visit>
void for_each_entry(const SymmetricRows& matrix, const Visit& visit) {
  for (Local i = 0; i < matrix.size(); ++i) {
    for (Index k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k)
      visit(i, matrix.columns[k], matrix.values[k]);
  }
}

/// Marks the unknowns that the smoother solves for by itself.
std::vector<bool> find_dominated(const SymmetricRows& matrix) {
  constexpr double dominance = 5;
  std::vector<double> couplings(matrix.size());
  for_each_entry(matrix, [&](Local i, Local j, double value) {
    couplings[i] += std::abs(value);
    couplings[j] += std::abs(value);
  });
  for (const auto& entry : matrix.remote) couplings[entry.row] += std::abs(entry.value);
  std::vector<bool> is_dominated(matrix.size());
  for (Local i = 0; i < matrix.size(); ++i)
    is_dominated[i] = matrix.diagonal[i] >= dominance * couplings[i];
  return is_dominated;
}

/// Joins each unknown to the neighbour to which it is most strongly coupled, among those that are
/// still single. With m the diagonal of the level that is being coarsened, summed over the members
/// of an unknown, the strength is −aᵢⱼ (1 / mᵢ + 1 / mⱼ). That is how fast the smoother damps a
/// difference between the two, which the coarse level will not see.
Aggregates pair_up(const SymmetricRows& matrix, std::span<const double> masses,
                   const std::vector<bool>& is_left_out) {
  constexpr double least_strength = 0.05;
  // Among nearly equal strengths the nearest number wins, so that neighbouring pairs line up.
  constexpr double nearly = 0.75;
  Aggregates pairs{std::vector<Local>(matrix.size(), none)};
  for (Local i = 0; i < matrix.size(); ++i) {
    if (pairs.of[i] != none || is_left_out[i]) continue;
    const auto strength = [&](Index k) {
      const Local j = matrix.columns[k];
      if (pairs.of[j] != none || is_left_out[j]) return 0.0;
      return -matrix.values[k] * (masses[i] + masses[j]) / (masses[i] * masses[j]);
    };
    double enough = least_strength;
    for (Index k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k)
      enough = std::max(enough, nearly * strength(k));
    Local partner = matrix.size();
    for (Index k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      if (matrix.columns[k] < partner && strength(k) >= enough) partner = matrix.columns[k];
    }
    if (partner < matrix.size()) pairs.of[partner] = pairs.count;
    pairs.of[i] = pairs.count++;
  }
  return pairs;
}

/// Pᵀ A P, without the remote entries.
SymmetricRows sum_entries(const SymmetricRows& matrix, const Aggregates& aggregates) {
  SymmetricRows sums{std::vector<double>(aggregates.count),
                     std::vector<Index>(aggregates.count + 1)};
  aggregates.sum(matrix.diagonal, sums.diagonal);
  const auto for_each_coarse_entry = [&](const auto& visit) {
    for_each_entry(matrix, [&](Local i, Local j, double value) {
      const auto [row, column] = std::minmax(aggregates.of[i], aggregates.of[j]);
      if (row != none) visit(row, column, value);
    });
  };
  // One pass finds where each row ends, and a second fills the rows from their ends.
  for_each_coarse_entry([&](Local row, Local column, double /*value*/) {
    sums.starts[row] += row != column ? 1 : 0;
  });
  std::partial_sum(sums.starts.begin(), sums.starts.end(), sums.starts.begin());
  sums.columns.resize(sums.starts.back());
  sums.values.resize(sums.starts.back());
  for_each_coarse_entry([&](Local row, Local column, double value) {
    if (row == column) {
      sums.diagonal[row] += 2 * value;
    } else {
      sums.columns[--sums.starts[row]] = column;
      sums.values[sums.starts[row]] = value;
    }
  });
  sums.merge_duplicates();
  return sums;
}

}  // namespace

void Aggregates::sum(std::span<const double> values, std::span<double> sums) const {
  std::ranges::fill(sums, 0);
  for (std::size_t i = 0; i < of.size(); ++i) {
    if (of[i] != none) sums[of[i]] += values[i];
  }
}

Coarsening coarsen(const SymmetricRows& matrix) {
  constexpr int pairings = 3;
  Coarsening result{pair_up(matrix, matrix.diagonal, find_dominated(matrix))};
  Aggregates& aggregates = result.aggregates;
  result.matrix = sum_entries(matrix, aggregates);
  for (int pairing = 1; pairing < pairings; ++pairing) {
    std::vector<double> masses(aggregates.count);
    aggregates.sum(matrix.diagonal, masses);
    const Aggregates pairs = pair_up(result.matrix, masses, std::vector<bool>(aggregates.count));
    result.matrix = sum_entries(result.matrix, pairs);
    for (Local& aggregate : aggregates.of)
      aggregate = aggregate == none ? none : pairs.of[aggregate];
    aggregates.count = pairs.count;
  }
  return result;
}

}  // namespace divfree
