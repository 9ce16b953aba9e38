#include "divfree/solve/banded_lines.hpp"

#include <cmath>
#include <numeric>

#include <Eigen/Core>

namespace divfree {
namespace {

// Lines are factorised side by side, which vectorises and hides the latency of the recurrence.
constexpr Index lanes = 8;
using Lanes = Eigen::Array<double, lanes, 1>;

Eigen::Map<Lanes> at(std::vector<double>& values, Index i) {
  return Eigen::Map<Lanes>(&values[i * lanes]);
}

/// line −= along · (measureᵀ line)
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

}  // namespace

struct BandedLines::Group {
  Lanes p = Lanes::Zero();
  Lanes q = Lanes::Zero();
  Lanes rank = Lanes::Zero();  ///< Later pivots vanish, and their unknowns are set to 0.
};

BandedLines::Basis BandedLines::orthonormal(const std::vector<std::vector<double>>& vectors,
                                            const Stencil& other) {
  Basis basis;
  for (std::vector<double> z : vectors) {
    for (const auto& [vector, image] : basis)
      remove_share(image, vector, {z.data(), std::ssize(z), 1, 1, 1, 0}, 0);
    const double norm = std::sqrt(std::inner_product(z.begin(), z.end(), (other * z).begin(), 0.0));
    for (double& value : z) value /= norm;
    basis.push_back({z, other * z});
  }
  return basis;
}

BandedLines::BandedLines(const AxisOperator& axis) : order_(axis.rows()) {
  const Index n = axis.rows();
  const Stencil a = axis.stiffness();
  const Stencil m = axis.mass();
  stiffness_null_space_ = orthonormal(axis.stiffness_null_space(), m);
  if (!axis.mass_checkerboard.empty()) mass_null_space_ = orthonormal({axis.mass_checkerboard}, a);
  // Taking points from both ends in turn folds the corners of a periodic matrix into the band.
  const bool wraps = 2 * bandwidth(a) > n;
  for (Index i = 0; i < n; ++i) order_[i] = !wraps ? i : i % 2 == 0 ? i / 2 : n - 1 - i / 2;
  const Stencil permutation = Stencil::selection(order_, n);
  const Stencil ordered_a = permutation * a * permutation.transposed();
  const Stencil ordered_m = permutation * m * permutation.transposed();
  bandwidth_ = std::max(bandwidth(ordered_a), bandwidth(ordered_m));
  stiffness_ = lower_band(ordered_a, bandwidth_);
  mass_ = lower_band(ordered_m, bandwidth_);
  factors_.resize(n * (bandwidth_ + 1) * lanes);
  solution_.resize(n * lanes);
}

const BandedLines::Basis& BandedLines::null_space(double p, double q) const {
  if (q == 0) return stiffness_null_space_;
  return p == 0 ? mass_null_space_ : no_null_space_;
}

/// Row i of `factors_` gets 1 / dᵢ and then L(i, i − 1), L(i, i − 2), ...; `solution_` gets L⁻¹b.
void BandedLines::eliminate(const Group& group) const {
  const Index width = bandwidth_ + 1;
  const double full_rank = group.rank.minCoeff();
  for (Index i = 0; i < std::ssize(order_); ++i) {
    const Index row = i * width;
    const Index reach = std::min(i, bandwidth_);
    for (Index k = reach; k >= 1; --k) {
      Lanes entry = group.p * stiffness_[row + k] + group.q * mass_[row + k];
      for (Index m = reach; m > k; --m) {
        entry -= at(factors_, row + m) * at(factors_, row - k * width + m - k);
      }
      at(factors_, row + k) = entry;
    }
    Lanes pivot = group.p * stiffness_[row] + group.q * mass_[row];
    Lanes value = at(solution_, i);
    for (Index k = 1; k <= reach; ++k) {
      const Lanes multiplier = at(factors_, row + k) * at(factors_, row - k * width);
      pivot -= multiplier * at(factors_, row + k);
      value -= multiplier * at(solution_, i - k);
      at(factors_, row + k) = multiplier;
    }
    at(solution_, i) = value;
    if (static_cast<double>(i) < full_rank) {
      at(factors_, row) = pivot.inverse();
    } else {
      at(factors_, row) = (group.rank > static_cast<double>(i)).select(pivot.inverse(), 0);
    }
  }
}

void BandedLines::substitute_back() const {
  const Index width = bandwidth_ + 1;
  const Index n = std::ssize(order_);
  for (Index i = n - 1; i >= 0; --i) {
    Lanes value = at(solution_, i) * at(factors_, i * width);
    for (Index k = 1; k <= std::min(bandwidth_, n - 1 - i); ++k) {
      value -= at(factors_, (i + k) * width + k) * at(solution_, i + k);
    }
    at(solution_, i) = value;
  }
}

void BandedLines::solve(const Lines& lines, std::span<const double> p,
                        std::span<const double> q) const {
  const Index n = lines.length;
  for (Index first = 0; first < lines.count; first += lanes) {
    const Index used = std::min(lanes, lines.count - first);
    Group group;
    for (Index lane = 0; lane < used; ++lane) {
      group.p[lane] = p[lines.first + first + lane];
      group.q[lane] = q[lines.first + first + lane];
      const Basis& null = null_space(group.p[lane], group.q[lane]);
      const bool vanishes = group.p[lane] == 0 && group.q[lane] == 0;
      group.rank[lane] = vanishes ? 0 : static_cast<double>(n - std::ssize(null));
      for (const auto& [vector, image] : null) remove_share(vector, image, lines, first + lane);
    }
    for (Index i = 0; i < n; ++i) {
      for (Index lane = 0; lane < lanes; ++lane) {
        solution_[i * lanes + lane] = lane < used ? lines(first + lane, order_[i]) : 0;
      }
    }
    eliminate(group);
    substitute_back();
    for (Index i = 0; i < n; ++i) {
      for (Index lane = 0; lane < used; ++lane) {
        lines(first + lane, order_[i]) = solution_[i * lanes + lane];
      }
    }
    for (Index lane = 0; lane < used; ++lane) {
      for (const auto& [vector, image] : null_space(group.p[lane], group.q[lane]))
        remove_share(image, vector, lines, first + lane);
    }
  }
}

}  // namespace divfree
