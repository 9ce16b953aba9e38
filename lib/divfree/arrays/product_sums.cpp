#include "divfree/arrays/product_sums.hpp"

#include <algorithm>

#include "divfree/arrays/lanes.hpp"
#include "divfree/arrays/streaming.hpp"

namespace divfree {
namespace {

/// How many values an array gives to each part. Short turns keep several streams from memory going,
/// and long ones cost less if the arrays are in the cache anyway.
Index turn_length(const Slab& slab) { return outgrows_cache(slab) ? 256 : 4096; }

/// A sum is carried out in whole lines of this many values.
Index line_length(const ProductSum& sum) {
  return sum.terms.empty() ? 1 : sum.terms[0].product->result_line_size();
}

/// Carries out one of the even shares of a sum's lines within `planes`.
void evaluate_part(const ProductSum& sum, Range planes, Index part, Index parts, NextUse use) {
  planes = planes.intersect(sum.result->planes());
  const Index length = line_length(sum);
  const Index per_plane = sum.result->plane_size() / length;
  const Range share = even_share(planes.size() * per_plane, parts, part);
  if (share.empty()) return;
  const Range lines{planes.begin * per_plane + share.begin, planes.begin * per_plane + share.end};
  const auto part_of = [&](auto& slab) {
    return slab.values(planes).subspan(share.begin * length, share.size() * length);
  };

  const std::span<double> result = part_of(*sum.result);
  const bool goes_past_cache =
      use == NextUse::later && sum.start != sum.result && outgrows_cache(*sum.result);
  if (goes_past_cache && sum.start != nullptr && sum.terms.empty())
    return copy_past_cache(part_of(*sum.start), result.data());
  double* total = goes_past_cache ? work_rows(ceil_div(std::ssize(result), Lanes::count))->data()
                                  : result.data();
  if (sum.start == nullptr) {
    std::fill_n(total, result.size(), 0.0);
  } else if (sum.start != sum.result) {
    copy_into_cache(part_of(*sum.start), total);
  }
  for (const auto& [product, input, store] : sum.terms)
    product->apply_to_lines(lines, *input, total, store);
  if (goes_past_cache) copy_past_cache({total, result.size()}, result.data());
}

}  // namespace

void evaluate_together(std::span<const ProductSum> sums, Range planes, NextUse use,
                       const PartVisit& visit) {
  Index parts = 1;
  for (const ProductSum& sum : sums) {
    const Index turn = std::max(turn_length(*sum.result), line_length(sum));
    parts = std::max(parts, std::ssize(sum.result->values(planes)) / turn);
  }
  for (Index part = 0; part < parts; ++part) {
    if (visit) visit(part, parts);
    for (const ProductSum& sum : sums) evaluate_part(sum, planes, part, parts, use);
  }
  finish_copies();
}

}  // namespace divfree
