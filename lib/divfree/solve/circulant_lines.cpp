#include "divfree/solve/circulant_lines.hpp"

#include <algorithm>
#include <numeric>

#include "divfree/arrays/butterfly.hpp"
#include "divfree/arrays/lookahead.hpp"

namespace divfree {

CirculantLines::CirculantLines(const AxisModes& modes)
    : stiffness_(modes.stiffness()),
      mass_(modes.mass()),
      fft_(std::ssize(mass_)),
      in_order_(mass_.size()) {
  std::iota(in_order_.begin(), in_order_.end(), 0);
}

// Two real lines, each with its own eigenvalues, are the parts of one complex line with the
// transform Z. The modes of the first are (Zₖ + Z₋ₖ*) / 2, and the rest of Zₖ is the second's.
void CirculantLines::divide(Lanes* rows, const Lanes& p, const Lanes& q) const {
  vectorised([rows, p, q, n = std::ssize(mass_), places = fft_.places().data(),
              stiffness = stiffness_.data(), mass = mass_.data(),
              &lookahead = Lookahead::shared()](auto width) {
    for (Index k = 0; 2 * k <= n; ++k) {
      lookahead.fetch(2);
      const auto half_inverse = [&](Index lane, Pack<width>& result) {
        const Pack<width> eigenvalue =
            p.pack<width>(lane) * stiffness[k] + q.pack<width>(lane) * mass[k];
        const Pack<width> zero{};
        result = (eigenvalue == 0 ? zero : zero + 0.5) / (eigenvalue == 0 ? zero + 1 : eigenvalue);
      };
      Lanes& up = rows[places[k]];
      Lanes& down = rows[places[k == 0 ? 0 : n - k]];
      for (Index lane = 0; lane < LaneFft::lanes; lane += width) {
        const auto sum = load<width>(up, lane) + load<width>(down, lane);
        const auto difference = load<width>(up, lane) - load<width>(down, lane);
        Pack<width> first, second;
        half_inverse(lane, first);
        half_inverse(lane + LaneFft::lanes, second);
        const ComplexPack<width> even{sum.real * first, sum.imaginary * second};
        const ComplexPack<width> odd{difference.real * second, difference.imaginary * first};
        store(even + odd, up, lane);
        store(even - odd, down, lane);
      }
    }
  });
}

void CirculantLines::solve(const Lines& lines, std::span<const double> p,
                           std::span<const double> q) const {
  Lanes* rows = work_rows(lines.length);
  for (Index first = 0; first < lines.count; first += Lanes::count) {
    const Index used = std::min(Lanes::count, lines.count - first);
    Lanes own_p{};
    Lanes own_q{};
    std::copy_n(&p[lines.first + first], used, own_p.begin());
    std::copy_n(&q[lines.first + first], used, own_q.begin());
    to_lanes(lines, first, rows, in_order_.data());
    fft_.forward(rows);
    divide(rows, own_p, own_q);
    fft_.backward(rows);
    from_lanes(rows, in_order_.data(), lines, first, false);
  }
}

}  // namespace divfree
