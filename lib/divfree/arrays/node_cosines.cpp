#include "divfree/arrays/node_cosines.hpp"

#include <numeric>

#include "divfree/arrays/butterfly.hpp"

// Two real lines are the real and imaginary parts of one complex line, whose transform is Z. Their
// Re Yₖ are then the parts of (Zₖ + Z₋ₖ) / 2, and their Im Yₖ those of (Zₖ − Z₋ₖ) / 2i.

namespace divfree {

NodeCosines::NodeCosines(Index points) : period_(points - 1), fft_(period_), point_rows_(points) {
  std::iota(point_rows_.begin(), point_rows_.end(), 0);
  for (Index j = 0; 2 * j <= period_; ++j) turns_.push_back(LaneFft::root(j, 2 * period_));
  for (Index m = 0; m < points; ++m)
    mode_rows_.push_back(m == 1 ? period_ : fft_.places()[m % 2 == 0 ? m / 2 : period_ - m / 2]);
}

template <bool transposed>
void NodeCosines::fold(Lanes* rows) const {
  vectorised([rows, n = period_, turns = turns_.data()](auto width) {
    for (Index lane = 0; lane < LaneFft::lanes; lane += width) {
      const auto first = load<width>(rows[0], lane);
      const auto last = load<width>(rows[n], lane);
      auto mode_one = transposed ? last : first - last;
      for (Index j = 1; 2 * j < n; ++j) {
        const auto low = load<width>(rows[j], lane);
        const auto high = load<width>(rows[n - j], lane);
        const auto even = (low + high) * 0.5;
        auto odd = (low - high) * turns[j].imag();
        if constexpr (transposed) {
          odd = odd + mode_one * turns[j].real();
        } else {
          mode_one = mode_one + (low - high) * turns[j].real();
        }
        store(even + odd, rows[j], lane);
        store(even - odd, rows[n - j], lane);
      }
      store(first + last, rows[0], lane);
      store(transposed ? first - last : mode_one, rows[n], lane);
    }
  });
}

void NodeCosines::separate_modes(Lanes* rows) const {
  vectorised([rows, n = period_, places = mode_rows_.data()](auto width) {
    for (Index lane = 0; lane < LaneFft::lanes; lane += width) {
      auto odd_mode = load<width>(rows[places[1]], lane);
      for (Index m = 2; m < n; m += 2) {
        const auto up = load<width>(rows[places[m]], lane);
        const auto down = load<width>(rows[places[m + 1]], lane);
        odd_mode = odd_mode - (up - down).over_i() * 0.5;
        store((up + down) * 0.5, rows[places[m]], lane);
        store(odd_mode, rows[places[m + 1]], lane);
      }
    }
  });
}

void NodeCosines::join_modes(Lanes* rows) const {
  vectorised([rows, n = period_, places = mode_rows_.data()](auto width) {
    for (Index lane = 0; lane < LaneFft::lanes; lane += width) {
      ComplexPack<width> odd_sum{};
      for (Index m = (n - 1) / 2 * 2; m >= 2; m -= 2) {
        const auto even_mode = load<width>(rows[places[m]], lane);
        odd_sum = odd_sum + load<width>(rows[places[m + 1]], lane);
        store((even_mode + odd_sum.over_i()) * 0.5, rows[places[m]], lane);
        store((even_mode - odd_sum.over_i()) * 0.5, rows[places[m + 1]], lane);
      }
      store(odd_sum + load<width>(rows[places[1]], lane), rows[places[1]], lane);
    }
  });
}

void NodeCosines::analyse(const ConstLines& from, const Lines& to) const {
  Lanes* rows = work_rows(from.length);
  for (Index first = 0; first < from.count; first += Lanes::count) {
    to_lanes(from, first, rows, point_rows_.data());
    fold<false>(rows);
    fft_.forward(rows);
    separate_modes(rows);
    from_lanes(rows, mode_rows_.data(), to, first, false);
  }
}

void NodeCosines::synthesise(const Lines& lines) const {
  Lanes* rows = work_rows(lines.length);
  for (Index first = 0; first < lines.count; first += Lanes::count) {
    to_lanes(lines, first, rows, mode_rows_.data());
    join_modes(rows);
    fft_.backward(rows);
    fold<true>(rows);
    from_lanes(rows, point_rows_.data(), lines, first, false);
  }
}

}  // namespace divfree
