#include "divfree/operators/sparse/node_terms.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "divfree/base/vectorised.hpp"

namespace divfree {

NodeTerms::NodeTerms(std::span<const Local> row_counts)
    : seats_(row_counts.size()), row_counts_(row_counts.size()) {
  // The nodes of a group should have about as many rows as each other, and yet lie near together.
  // So they are sorted by that number, but only within short runs.
  constexpr Local run = 32 * lanes;
  std::vector<Local> order(nodes());
  std::iota(order.begin(), order.end(), 0);
  for (Local first = 0; first < nodes(); first += run) {
    std::ranges::stable_sort(std::span(order).subspan(first, std::min(run, nodes() - first)),
                             std::greater(), [&](Local node) { return row_counts[node]; });
  }
  for (Local seat = 0; seat < nodes(); ++seat) {
    seats_[order[seat]] = seat;
    if (seat % lanes == 0) starts_.push_back(starts_.back() + row_counts[order[seat]]);
  }
  slices_.resize(starts_.back());
  weights_.resize(lanes * (starts_.size() - 1));
}

void NodeTerms::set(Local node, Local row, int column, double value) {
  const Local lane = seats_[node] % lanes;
  const std::span<Slice> slices = std::span(slices_).subspan(starts_[seats_[node] / lanes]);
  Local& count = row_counts_[node];
  if (count == 0 || slices[count - 1].rows[lane] != row) slices[count++].rows[lane] = row;
  slices[count - 1].entries.at(column)[lane] = value;
}

void NodeTerms::set_weights(std::span<const double> weights) {
  for (Local node = 0; node < nodes(); ++node) weights_[seats_[node]] = weights[node];
}

void NodeTerms::add_product(std::span<const double> x, std::span<double> y) const {
  vectorised([=, slices = std::span(slices_), starts = std::span(starts_),
              weights = std::span(weights_)](auto /*width*/) {
    using Lanes = std::array<double, lanes>;
    for (std::size_t group = 0; group + 1 < starts.size(); ++group) {
      const auto own = slices.subspan(starts[group], starts[group + 1] - starts[group]);
      std::array<Lanes, 3> change{};  // cⱼ Dⱼᵀ x
      for (const Slice& slice : own) {
        // The speed of memory limits this loop, and the processor does not prefetch across pages.
        const Slice& ahead =
            slices[std::min<std::size_t>(&slice - slices.data() + 18, slices.size() - 1)];
        __builtin_prefetch(ahead.rows.data());
        for (const Lanes& column : ahead.entries) __builtin_prefetch(column.data());
        Lanes values;
        for (int l = 0; l < lanes; ++l) values[l] = x[slice.rows[l]];
        for (int c = 0; c < 3; ++c) {
#pragma omp simd
          for (int l = 0; l < lanes; ++l) change[c][l] += values[l] * slice.entries[c][l];
        }
      }
      for (Lanes& component : change) {
        for (int l = 0; l < lanes; ++l) component[l] *= weights[group * lanes + l];
      }
      for (const Slice& slice : own) {
        Lanes sums;
#pragma omp simd
        for (int l = 0; l < lanes; ++l) {
          sums[l] = change[0][l] * slice.entries[0][l] + change[1][l] * slice.entries[1][l] +
                    change[2][l] * slice.entries[2][l];
        }
        for (int l = 0; l < lanes; ++l) y[slice.rows[l]] += sums[l];
      }
    }
  });
}

TermsByRow::TermsByRow(const NodeTerms& terms, Index rows) : terms_(terms), starts_(rows + 1) {
  for (Local node = 0; node < terms.nodes(); ++node)
    terms.for_each_row(node, [&](Local row, const Point& /*entries*/) { ++starts_[row + 1]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  reached_.resize(starts_.back());
  std::vector<Index> ends = starts_;
  for (Local node = 0; node < terms.nodes(); ++node) {
    Local place = 0;
    terms.for_each_row(node, [&](Local row, const Point& /*entries*/) {
      reached_[ends[row]++] = {node, place++};
    });
  }
}

}  // namespace divfree
