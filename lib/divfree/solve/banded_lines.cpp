#include "divfree/solve/banded_lines.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "divfree/arrays/lookahead.hpp"

namespace divfree {
namespace {

/// Sets line −= along · (measureᵀ line).
void remove_share(const std::vector<double>& measure, const std::vector<double>& along,
                  const Lines& lines, Index line) {
  double share = 0;
  for (Index i = 0; i < lines.length; ++i) share += measure[i] * lines(line, i);
  for (Index i = 0; i < lines.length; ++i) lines(line, i) -= share * along[i];
}

Index bandwidth(const Stencil& matrix) {
  Index width = 0;
  for (const auto& entry : matrix.entries()) width = std::max(width, entry.row - entry.column);
  return width;
}

std::vector<double> lower_band(const Stencil& matrix, Index width) {
  std::vector<double> band(matrix.rows() * (width + 1));
  for (const auto& [i, j, value] : matrix.entries()) {
    if (j <= i) band[i * (width + 1) + i - j] = value;
  }
  return band;
}

/// How far each row reaches before the diagonal, widened so that no row starts before an earlier
/// one. The factors have no entries outside that envelope.
std::vector<Index> envelope(const Stencil& a, const Stencil& m) {
  std::vector<Index> reaches(a.rows());
  Index first = a.rows();
  for (Index i = a.rows() - 1; i >= 0; --i) {
    first = std::min(first, i);
    for (const Stencil* matrix : {&a, &m}) {
      if (!matrix->row(i).empty()) first = std::min(first, matrix->row(i).front().column);
    }
    reaches[i] = i - first;
  }
  return reaches;
}

/// Passes the usual reaches as constants, so that the loops over them are unrolled.
void with_reach(Index reach, const auto& work) {
  if (reach == 1) return work(std::integral_constant<Index, 1>());
  if (reach == 2) return work(std::integral_constant<Index, 2>());
  work(reach);
}

}  // namespace

/// Lines that are factorised side by side, one in each SIMD lane. That also hides the latency of
/// the recurrence.
struct BandedLines::Group {
  Index used = 0;  ///< The number of lanes that hold a line.
  Lanes p{};
  Lanes q{};
  /// The rank of each matrix. The pivots after that many vanish, and their unknowns are set to 0.
  std::array<Index, Lanes::count> rank{};
  Index least_rank = 0;
  /// The entries of b in the rows whose pivots may vanish, from the last row backwards.
  std::vector<Lanes> last_values;
};

BandedLines::Basis BandedLines::orthonormal(const std::vector<std::vector<double>>& vectors,
                                            const Stencil& other) {
  Basis basis;
  for (std::vector<double> z : vectors) {
    for (const auto& [vector, image, response] : basis)
      remove_share(image, vector, {z.data(), std::ssize(z), 1, 1, 1, 0}, 0);
    const double norm = std::sqrt(std::inner_product(z.begin(), z.end(), (other * z).begin(), 0.0));
    for (double& value : z) value /= norm;
    basis.push_back({z, other * z, {}});
  }
  return basis;
}

BandedLines::BandedLines(const AxisOperator& axis) : places_(axis.rows()) {
  const Index n = axis.rows();
  const Stencil a = axis.stiffness();
  const Stencil m = axis.mass();
  stiffness_null_space_ = orthonormal(axis.stiffness_null_space(), m);
  if (!axis.mass_checkerboard.empty()) mass_null_space_ = orthonormal({axis.mass_checkerboard}, a);
  // Taking points from both ends in turn folds the corners of a periodic matrix into the band.
  const bool wraps = 2 * bandwidth(a) > n;
  for (Index i = 0; i < n; ++i) places_[i] = !wraps ? i : 2 * i < n ? 2 * i : 2 * (n - i) - 1;
  const Stencil permutation = Stencil::selection(places_, n).transposed();
  const Stencil ordered_a = permutation * a * permutation.transposed();
  const Stencil ordered_m = permutation * m * permutation.transposed();
  before_ = envelope(ordered_a, ordered_m);
  after_.resize(n);
  for (Index i = 0; i < n; ++i) {
    for (Index k = 1; k <= before_[i]; ++k) after_[i - k] = k;
  }
  bandwidth_ = std::ranges::max(before_);
  stiffness_ = lower_band(ordered_a, bandwidth_);
  mass_ = lower_band(ordered_m, bandwidth_);
  factors_.resize(n * (bandwidth_ + 1));
  solution_.resize(n);
  find_responses(stiffness_null_space_, 1, 0);
  find_responses(mass_null_space_, 0, 1);
}

void BandedLines::find_responses(Basis& basis, double p, double q) {
  const Index n = std::ssize(places_);
  std::vector<std::vector<double>> responses(basis.size(), std::vector<double>(n));
  for (Index k = 0; k < std::ssize(basis); ++k) {
    responses[k][std::ranges::find(places_, n - 1 - k) - places_.begin()] = 1;
    solve({responses[k].data(), n, 1, 1, n, 0}, {&p, 1}, {&q, 1});
  }
  for (std::size_t k = 0; k < basis.size(); ++k) basis[k].response = std::move(responses[k]);
}

/// The equations of the vanishing pivots are not solved, so the rounding of all the others adds up
/// in their residuals. Solving for those residuals spreads the error over the line again.
void BandedLines::spread_residuals(const Group& group, Index lane, const Lines& lines,
                                   Index line) const {
  const double p = group.p[lane];
  const double q = group.q[lane];
  const Basis& null = null_space(p, q);
  for (Index k = 0; k < std::ssize(null) && p + q != 0; ++k) {
    const Index i = lines.length - 1 - k;
    double residual = group.last_values.at(k)[lane];
    for (Index m = std::min(i, bandwidth_); m >= 1; --m) {
      const Index entry = i * (bandwidth_ + 1) + m;
      residual -= (p * stiffness_[entry] + q * mass_[entry]) * solution_[i - m][lane];
    }
    const double amount = residual / (p + q);
    for (Index j = 0; j < std::ssize(null[k].response); ++j)
      lines(line, j) += amount * null[k].response[j];
  }
}

const BandedLines::Basis& BandedLines::null_space(double p, double q) const {
  if (q == 0) return stiffness_null_space_;
  return p == 0 ? mass_null_space_ : no_null_space_;
}

/// Row i of `factors_` gets 1 / dᵢ and then L(i, i − 1), L(i, i − 2), ...; `solution_` gets L⁻¹b.
template <int width>
void BandedLines::eliminate(const Group& group, Index i, auto reach) const {
  const Index band = bandwidth_ + 1;
  const Index used = group.used;
  const Index packs = ceil_div(used, width);
  Pack<width>* row = factor_packs<width>() + i * band * packs;
  Lanes* solution = &solution_[i];
  const double* stiffness = &stiffness_[i * band];
  const double* mass = &mass_[i * band];
  for (Index lane = 0; lane < used; lane += width) {
    const auto factor = [&](Index offset) -> Pack<width>& {
      return row[offset * packs + lane / width];
    };
    const Pack<width> p = group.p.pack<width>(lane);
    const Pack<width> q = group.q.pack<width>(lane);
    for (Index k = reach; k >= 1; --k) {
      Pack<width> entry = p * stiffness[k] + q * mass[k];
      for (Index m = reach; m > k; --m) entry -= factor(m) * factor(m - k - k * band);
      factor(k) = entry;
    }
    Pack<width> pivot = p * stiffness[0] + q * mass[0];
    Pack<width> value = solution->pack<width>(lane);
    for (Index k = reach; k >= 1; --k) {
      const Pack<width> multiplier = factor(k) * factor(-k * band);
      pivot -= multiplier * factor(k);
      value -= multiplier * solution[-k].pack<width>(lane);
      factor(k) = multiplier;
    }
    solution->pack<width>(lane) = value;
    factor(0) = 1 / pivot;
  }
  for (Index lane = 0; i >= group.least_rank && lane < used; ++lane) {
    if (group.rank.at(lane) <= i) row[lane / width][lane % width] = 0;
  }
}

template <int width>
void BandedLines::substitute_back(const Group& group, Index i, auto reach) const {
  const Index band = bandwidth_ + 1;
  const Index used = group.used;
  const Index packs = ceil_div(used, width);
  const Pack<width>* row = factor_packs<width>() + i * band * packs;
  Lanes* solution = &solution_[i];
  for (Index lane = 0; lane < used; lane += width) {
    Pack<width> value = solution->pack<width>(lane) * row[lane / width];
    for (Index k = reach; k >= 1; --k)
      value -= row[(k * band + k) * packs + lane / width] * solution[k].pack<width>(lane);
    solution->pack<width>(lane) = value;
  }
}

void BandedLines::solve(const Lines& lines, std::span<const double> p,
                        std::span<const double> q) const {
  const Index n = lines.length;
  for (Index first = 0; first < lines.count; first += Lanes::count) {
    const Index used = std::min(Lanes::count, lines.count - first);
    Group group{used};
    group.p.fill(1);  // This keeps the matrices of the unused lanes regular.
    group.q.fill(1);
    for (Index lane = 0; lane < used; ++lane) {
      group.p[lane] = p[lines.first + first + lane];
      group.q[lane] = q[lines.first + first + lane];
      const Basis& null = null_space(group.p[lane], group.q[lane]);
      const bool vanishes = group.p[lane] == 0 && group.q[lane] == 0;
      group.rank.at(lane) = vanishes ? 0 : n - std::ssize(null);
      for (const auto& [vector, image, response] : null)
        remove_share(vector, image, lines, first + lane);
    }
    group.least_rank = std::ranges::min(std::span(group.rank).first(used));
    to_lanes(lines, first, solution_.data(), places_.data());
    const auto pinned = std::max(std::ssize(stiffness_null_space_), std::ssize(mass_null_space_));
    group.last_values.assign(solution_.rbegin(), solution_.rbegin() + pinned);
    vectorised([&, n, &lookahead = Lookahead::shared()](auto width) {
      for (Index i = 0; i < n; ++i) {
        lookahead.fetch(2);
        with_reach(before_[i],
                   [&](auto reach) { eliminate<decltype(width)::value>(group, i, reach); });
      }
      for (Index i = n - 1; i >= 0; --i)
        with_reach(after_[i],
                   [&](auto reach) { substitute_back<decltype(width)::value>(group, i, reach); });
    });
    from_lanes(solution_.data(), places_.data(), lines, first, false);
    for (Index lane = 0; lane < used; ++lane) {
      spread_residuals(group, lane, lines, first + lane);
      for (const auto& [vector, image, response] : null_space(group.p[lane], group.q[lane]))
        remove_share(image, vector, lines, first + lane);
    }
  }
}

}  // namespace divfree
