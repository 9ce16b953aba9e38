#pragma once

#include <span>
#include <vector>

#include "divfree/arrays/lanes.hpp"
#include "divfree/operators/grid/axis_operator.hpp"

namespace divfree {

/// Solves (p A + q M) x = b along one axis, with p and q of each line's own, by a banded LDLᵀ
/// factorisation. Where the matrix is singular, the null modes are left out, as AxisModes does.
class BandedLines {
public:
  explicit BandedLines(const AxisOperator& axis);

  /// p and q have an entry for each line of the whole array, and are exactly 0 for null modes.
  void solve(const Lines& lines, std::span<const double> p, std::span<const double> q) const;

private:
  /// A null vector z of one matrix, and B z for the other one, with zᵀ B z = 1.
  struct NullVector {
    std::vector<double> vector;
    std::vector<double> image;
    /// The solution for a 1 in the row of one vanishing pivot.
    std::vector<double> response;
  };
  using Basis = std::vector<NullVector>;
  struct Group;

  [[nodiscard]] static Basis orthonormal(const std::vector<std::vector<double>>& vectors,
                                         const Stencil& other);
  [[nodiscard]] const Basis& null_space(double p, double q) const;
  void find_responses(Basis& basis, double p, double q);
  void spread_residuals(const Group& group, Index lane, const Lines& lines, Index line) const;
  /// Only the packs in use are stored, so that a few long lines stay in the cache.
  template <int width>
  [[nodiscard]] Pack<width>* factor_packs() const {
    return &factors_[0].pack<width>(0);
  }
  template <int width>
  void eliminate(const Group& group) const;
  template <int width>
  void substitute_back(const Group& group) const;

  std::vector<Index> places_;  ///< Of the points, in an order that makes the band narrow.
  Index bandwidth_ = 0;
  std::vector<double> stiffness_;  ///< Entry (i, i − k) is at i · (bandwidth + 1) + k.
  std::vector<double> mass_;
  Basis stiffness_null_space_;
  Basis mass_null_space_;
  Basis no_null_space_;
  mutable std::vector<Lanes> factors_;
  mutable std::vector<Lanes> solution_;
};

}  // namespace divfree
