#pragma once

#include <functional>
#include <span>
#include <vector>

#include "divfree/arrays/tensor_product.hpp"

namespace divfree {

/// The assignment result = start ± product · input ± ..., where each product is a TensorProduct.
struct ProductSum {
  struct Term {
    const TensorProduct* product;
    const Slab* input;  ///< The product must have fetched its planes.
    Store store;        ///< This is `add` or `subtract`.
  };

  Slab* result;
  const Slab* start;  ///< This may be the result itself. If it is null, the sum starts from zero.
  std::vector<Term> terms;
};

/// When the results are next read. If that is later and they are too large to stay in the cache,
/// they are written past it. Their old values then need not be loaded first.
enum class NextUse { at_once, later };

/// Other work on a small part of the arrays, which is cheap while that is in the cache. It is told
/// the number of the part, and how many there are.
using PartVisit = std::function<void(Index part, Index parts)>;

/// Carries out several sums on some planes, in one pass over memory. It takes all arrays a few
/// lines at a time, so that every term of a sum is added in the first-level cache.
void evaluate_together(std::span<const ProductSum> sums, Range planes, NextUse use,
                       const PartVisit& visit = {});

}  // namespace divfree
