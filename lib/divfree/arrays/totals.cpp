#include "divfree/arrays/totals.hpp"

#include <bit>
#include <cmath>
#include <optional>
#include <string_view>
#include <unordered_set>
#include <variant>

namespace divfree {
namespace {

constexpr std::size_t lanes = 16;
constexpr std::size_t block = 8 * lanes;

/// Independent sums, one in each lane, so that the additions vectorise.
struct PartialSums {
  std::array<double, lanes> sums{}, errors{}, magnitudes{}, lowest{};
};

/// Knuth's two-sum: `error` collects exactly what the addition rounds away.
inline void add(double& sum, double& error, double term) {
  const double total = sum + term;
  const double taken = total - sum;
  error += (sum - (total - taken)) + (term - taken);
  sum = total;
}

template <class Value>
[[gnu::always_inline]] inline void accumulate(const Value* values, const double* volumes,
                                              std::size_t size, PartialSums& __restrict out) {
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

/// A faster sum for terms that are not negative. They cannot cancel, so adding eight of them
/// pairwise before the two-sum costs at most three roundings of the total. Returns false if a term
/// is negative or not finite.
template <class Value>
[[gnu::always_inline]] inline bool accumulate_positive(const Value* values,
                                                       std::span<const double* const> blocks,
                                                       PartialSums& __restrict out) {
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const double* volumes = blocks[index];
    std::uint64_t signs = 0;
#pragma omp simd reduction(| : signs)
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const auto pair = [&](std::size_t k) {
        const std::size_t first = 2 * k * lanes + lane;
        const double a = volumes[first] * values[first];
        const double b = volumes[first + lanes] * values[first + lanes];
        signs |= std::bit_cast<std::uint64_t>(a) | std::bit_cast<std::uint64_t>(b);
        return a + b;
      };
      add(out.sums[lane], out.errors[lane], (pair(0) + pair(1)) + (pair(2) + pair(3)));
    }
    if (signs >> 63 != 0) return false;
    values += block;
  }
  out.magnitudes = out.sums;
  const auto is_finite = [](double sum) { return std::isfinite(sum); };
  return std::ranges::all_of(out.sums, is_finite);
}

using Values = std::variant<std::span<const double>, std::span<const float>>;

template <class Value>
[[gnu::always_inline]] inline bool sum_lanes(std::span<const Value> values, const double* volumes,
                                             std::span<const double* const> blocks,
                                             PartialSums& parts) {
  if (!accumulate_positive(values.data(), blocks, parts)) return false;
  const std::size_t taken = blocks.size() * block;
  accumulate(values.data() + taken, volumes + taken, values.size() - taken, parts);
  return true;
}

// Clang leaves the constructors and destructors that only a cloned function uses undefined, so this
// one makes no object, not even an iterator, and throws nothing.
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
bool sum_into(Values values, const double* volumes, std::span<const double* const> blocks, PartialSums& parts) {
  return values.index() == 0 ? sum_lanes(*std::get_if<0>(&values), volumes, blocks, parts)
                             : sum_lanes(*std::get_if<1>(&values), volumes, blocks, parts);
}

/// Sums this rank's values. Those that `blocks` covers take the faster sum, and nothing is returned
/// if one of their terms is negative or not finite.
std::optional<PartialSums> sum_any(Values values, const Slab& volumes,
                                   std::span<const double* const> blocks) {
  PartialSums parts;
  if (!sum_into(values, volumes.values().data(), blocks, parts)) return std::nullopt;
  return parts;
}

Totals combine(const Comm& comm, const PartialSums& parts) {
  // Each rank contributes its sum, the sum's rounding error, its magnitude and its lowest term.
  std::array<double, 4> own{0, 0, 0, std::ranges::min(parts.lowest)};
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    add(own[0], own[1], parts.sums[lane]);
    own[1] += parts.errors[lane];
    own[2] += parts.magnitudes[lane];
  }
  const std::vector<double> all = comm.concatenate(own);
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

Totals sum(Values values, const Slab& volumes, std::span<const double* const> blocks) {
  const Comm& comm = volumes.comm();
  const std::optional<PartialSums> parts = sum_any(values, volumes, blocks);
  const bool may_cancel = comm.any(!parts || std::ranges::min(parts->lowest) < 0);
  return combine(comm, may_cancel ? *sum_any(values, volumes, {}) : *parts);
}

}  // namespace

Integrator::Integrator(const Slab& volumes) : volumes_(volumes) {
  std::unordered_set<std::string_view> seen;
  for (std::size_t i = 0; i + block <= volumes.values().size(); i += block) {
    const auto first =
        seen.emplace(reinterpret_cast<const char*>(&volumes.values()[i]), block * sizeof(double))
            .first;
    blocks_.push_back(reinterpret_cast<const double*>(first->data()));
  }
}

Totals Integrator::operator()(const Slab& values) const {
  return sum(values.values(), volumes_, blocks_);
}

Totals Integrator::operator()(std::span<const float> values) const {
  return sum(values, volumes_, blocks_);
}

Totals integrate(const Slab& values, const Slab& volumes) {
  return combine(volumes.comm(), *sum_any(values.values(), volumes, {}));
}

}  // namespace divfree
