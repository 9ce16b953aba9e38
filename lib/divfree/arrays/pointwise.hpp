#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "divfree/arrays/field.hpp"
#include "divfree/base/vectorised.hpp"

// Vectorised loops over slabs of one shape. Each calls a formula with the values that the slabs
// have at one place. The formula should capture numbers by value, and call only what can be
// inlined.

namespace divfree {
namespace detail {

/// Folds each of the `count` terms that the formula returns over this rank's places.
template <std::size_t count, class Fold, class Formula, class... Others>
std::array<double, count> fold_over(double start, Fold fold, const Formula& formula,
                                    const Slab& first, const Others&... others) {
  // Partial results that do not wait for each other. Their number does not depend on the registers.
  constexpr Index lanes = 64;
  std::array<double, count> results{};
  vectorised([=, &results, size = first.size(), values = first.values().data(),
              ... other_values = others.values().data()](auto /*width*/) {
    std::array<std::array<double, lanes>, count> partial;
    for (auto& row : partial) row.fill(start);
    const auto take = [&](Index p, Index taken) {
      for (Index lane = 0; lane < taken; ++lane) {
        const std::array<double, count> terms{formula(values[p + lane], other_values[p + lane]...)};
        for (std::size_t k = 0; k < count; ++k) partial[k][lane] = fold(partial[k][lane], terms[k]);
      }
    };
    const Index rest = size % lanes;
    for (Index p = 0; p < size - rest; p += lanes) take(p, lanes);
    take(size - rest, rest);
    for (std::size_t k = 0; k < count; ++k)
      results[k] = std::accumulate(partial[k].begin(), partial[k].end(), start, fold);
  });
  return results;
}

}  // namespace detail

/// Sets each value of `result`, which may be one of the inputs.
template <class Formula, class... Inputs>
void set_each(Slab& result, const Formula& formula, const Inputs&... inputs) {
  vectorised([formula, size = result.size(), results = result.values().data(),
              ... values = inputs.values().data()](auto /*width*/) {
#pragma omp simd
    for (Index p = 0; p < size; ++p) results[p] = formula(values[p]...);
  });
}

/// The same into a new slab. Collective.
template <class Formula, class... Others>
[[nodiscard]] Slab map_each(const Formula& formula, const Slab& first, const Others&... others) {
  Slab result(first.comm(), first.shape());
  set_each(result, formula, first, others...);
  return result;
}

/// Sums each of the terms that the formula returns as an array. Collective.
template <std::size_t count, class Formula, class... Others>
[[nodiscard]] std::array<double, count> sums_over(const Formula& formula, const Slab& first,
                                                  const Others&... others) {
  std::array sums = detail::fold_over<count>(0, std::plus(), formula, first, others...);
  first.comm().sum_each(sums);
  return sums;
}

/// The same for a single term. Collective.
template <class Formula, class... Inputs>
[[nodiscard]] double sum_over(const Formula& formula, const Inputs&... inputs) {
  return sums_over<1>(formula, inputs...)[0];
}

/// The greatest of each of the terms that is not NaN, or else −∞. Collective.
template <std::size_t count, class Formula, class... Others>
[[nodiscard]] std::array<double, count> maxima_over(const Formula& formula, const Slab& first,
                                                    const Others&... others) {
  const auto greater = [](double most, double term) { return term > most ? term : most; };
  std::array maxima = detail::fold_over<count>(-std::numeric_limits<double>::infinity(), greater,
                                               formula, first, others...);
  first.comm().max_each(maxima);
  return maxima;
}

}  // namespace divfree
