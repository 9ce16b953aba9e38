#pragma once

#include <span>
#include <vector>

#include "divfree/arrays/lanes.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// Solves (p A + q M) x = b along one axis, whose stiffness is A and whose mass is M. Each line has
/// its own p and q, and so its own banded LDLᵀ factorisation. Where the matrix is singular, the
/// null modes are left out of b and x, as they are when solving in the axis's modes.
class BandedLines {
public:
  explicit BandedLines(const AxisOperator& axis);

  /// Solves in place. p and q have an entry for each line of the whole array. The matrix counts as
  /// singular only where one of them is exactly 0.
  void solve(const Lines& lines, std::span<const double> p, std::span<const double> q) const;

private:
  /// A null vector z of A or of M. With B for the other of the two matrices, zᵀ B z = 1.
  struct NullVector {
    std::vector<double> vector;
    std::vector<double> image;  ///< B z
    /// The solution for a right-hand side that is 1 in the row of one vanishing pivot.
    std::vector<double> response;
  };
  using Basis = std::vector<NullVector>;
  struct Group;

  /// Makes the vectors orthonormal in the inner product of the other matrix.
  [[nodiscard]] static Basis orthonormal(const std::vector<std::vector<double>>& vectors,
                                         const Stencil& other);
  [[nodiscard]] const Basis& null_space(double p, double q) const;
  void find_responses(Basis& basis, double p, double q);
  void spread_residuals(const Group& group, Index lane, const Lines& lines, Index line) const;
  /// The factors, as SIMD packs. Only the packs in use are stored, so that the factors of a few
  /// long lines stay in the cache.
  template <int width>
  [[nodiscard]] Pack<width>* factor_packs() const {
    return &factors_[0].pack<width>(0);
  }
  /// Each of these works on row i, and `reach` is that row's entry of `before_` or `after_`.
  template <int width>
  void eliminate(const Group& group, Index i, auto reach) const;
  template <int width>
  void substitute_back(const Group& group, Index i, auto reach) const;

  /// The place of each point in an order that makes the band narrow.
  std::vector<Index> places_;
  Index bandwidth_ = 0;
  /// How far the factors of each row reach before and after the diagonal. The rows near an open end
  /// are wider than all the others.
  std::vector<Index> before_;
  std::vector<Index> after_;
  /// The lower bands of A and M in that order. Entry (i, i − k) is at i · (bandwidth + 1) + k.
  std::vector<double> stiffness_;
  std::vector<double> mass_;
  Basis stiffness_null_space_;
  Basis mass_null_space_;
  Basis no_null_space_;
  mutable std::vector<Lanes> factors_;
  mutable std::vector<Lanes> solution_;
};

}  // namespace divfree
