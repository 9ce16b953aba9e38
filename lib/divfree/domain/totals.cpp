#include "divfree/domain/totals.hpp"

#include <cmath>

namespace divfree {
namespace {

constexpr std::size_t lanes = 16;

struct Lanes {
  std::array<double, lanes> sums{}, errors{}, magnitudes{}, lowest{};
};

/// Knuth's two-sum: `error` collects exactly what the addition rounds away.
inline void add(double& sum, double& error, double term) {
  const double total = sum + term;
  const double taken = total - sum;
  error += (sum - (total - taken)) + (term - taken);
  sum = total;
}

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
void accumulate(const double* values, const double* volumes, std::size_t size, Lanes& __restrict out) {
  const auto take = [&](std::size_t lane, std::size_t i) {
    const double product = volumes[i] * values[i];
    const double term = volumes[i] == 0 ? 0 : product;
    add(out.sums[lane], out.errors[lane], term);
    out.magnitudes[lane] += std::abs(term);
    out.lowest[lane] = term < out.lowest[lane] ? term : out.lowest[lane];
  };
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) {
#pragma omp simd
    for (std::size_t lane = 0; lane < lanes; ++lane) take(lane, i + lane);
  }
  for (; i < size; ++i) take(0, i);
}

}  // namespace

Totals integrate(const Slab& values, const Slab& volumes) {
  Lanes parts;
  accumulate(values.values().data(), volumes.values().data(), values.size(), parts);
  std::array<double, 4> own{0, 0, 0,
                            std::ranges::min(parts.lowest)};  // Sum, error, magnitude, lowest.
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    add(own[0], own[1], parts.sums[lane]);
    own[1] += parts.errors[lane];
    own[2] += parts.magnitudes[lane];
  }
  const std::vector<double> all = values.comm().concatenate(own);
  Totals totals;
  double error = 0;
  for (std::size_t k = 0; k < all.size(); k += own.size()) {
    add(totals.sum, error, all[k]);
    error += all[k + 1];
    totals.magnitude += all[k + 2];
    totals.lowest = std::min(totals.lowest, all[k + 3]);
  }
  totals.sum += error;
  return totals;
}

}  // namespace divfree
