#pragma once

#include <vector>

#include "divfree/operators/correction_options.hpp"
#include "divfree/operators/grid/grid_divergence.hpp"
#include "divfree/operators/held_values.hpp"
#include "divfree/operators/spreading.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {

/// The values that the sides of a whole box hold.
///
/// D v = 0 has a solution only if zᵀ D v = 0 for every null vector z of the Laplacian. Only the
/// normal component on the fixed sides enters those sums, and `impose` makes them zero by the least
/// change to it. The null vectors, here called modes, are known from the axes.
class GridHeldValues final : public HeldValues {
public:
  using BoxSide = GridDivergence::BoxSide;

  /// One component on one side that holds it.
  struct Held {
    int axis;
    int end;
    int component;
    bool is_fixed;  ///< If it is not, the side is a wall and the component is zero.
    Trace trace;
  };
  /// The two copies of a component at the repeated end of a periodic axis.
  struct Seam {
    int component;
    Trace first;
    Trace last;
  };
  /// One fixed side's part in a mode z.
  struct ModePart {
    const BoxSide* side;
    Slab weights;  ///< zᵀ D u is the sum, over the parts, of these times the normal component.
    Slab change;   ///< The normal component of W⁻¹ Dᵀ z on the side.
  };
  using Mode = std::vector<ModePart>;

  /// The divergence must outlive it. Collective.
  GridHeldValues(const GridDivergence& divergence, const CorrectionOptions& options);

  [[nodiscard]] bool any() const override { return !held_.empty() || !seams_.empty(); }
  void find_null_space(const LinearSolve& /*solve*/, bool /*with_source*/) override {}
  SolvabilityAdjustment impose(Field& v, const FixedValues& fixed, Source* source) const override;
  void clear(Field& v) const override;
  [[nodiscard]] const Spreading& spreading() const override { return spreading_; }
  // A whole box has no ignored values and no medium.
  void blank_ignored(Field& /*v*/) const override {}
  void temper(Field& /*continuation*/, bool /*is_mass_flux*/) const override {}

  // The parts of `impose`, for those who carry it out themselves.
  [[nodiscard]] const std::vector<Held>& held() const { return held_; }
  [[nodiscard]] const std::vector<Seam>& seams() const { return seams_; }
  [[nodiscard]] const std::vector<Mode>& modes() const { return modes_; }
  [[nodiscard]] const std::vector<double>& inverse_coupling() const { return inverse_coupling_; }
  /// Whether no side is open, so that the fixed sides may carry no net flux.
  [[nodiscard]] bool is_closed() const { return is_closed_; }
  /// The area of all fixed sides. Collective.
  [[nodiscard]] double fixed_area() const;

private:
  [[nodiscard]] const Grid& grid() const { return divergence_.domain().grid(); }
  void add_axis(int axis);
  /// `factors` has one vector for each axis, and the mode is their outer product.
  void add_mode(const std::vector<std::vector<double>>& factors);
  void invert_coupling();
  void join_seams(Field& v) const;
  [[nodiscard]] Slab given_values(const Held& held, const FixedValues& fixed) const;
  SolvabilityAdjustment make_solvable(Field& v, const FixedValues& fixed) const;
  void require_balance(const Field& v, double net_outflow, double precision) const;

  const GridDivergence& divergence_;
  bool is_closed_;
  Spreading spreading_;
  std::vector<Held> held_;
  std::vector<Seam> seams_;
  /// The modes that fixed values can contradict. If the box is closed, the first is the constant.
  std::vector<Mode> modes_;
  /// The inverse, by columns, of the matrix whose entry (k, l) is the change in mode k's sum when
  /// the fixed values move by mode l's `change`.
  std::vector<double> inverse_coupling_;
};

}  // namespace divfree
