#pragma once

#include <vector>

#include "divfree/operators/constraint.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {

/// The sides of a box: the values that they hold, and the flux through them.
/// Functions are as in Constraint.
class GridSides {
public:
  GridSides(const Domain& domain, const std::vector<AxisOperator>& axes);

  [[nodiscard]] bool holds_values() const { return !held_.empty() || !seams_.empty(); }
  SolvabilityAdjustment impose(Field& v, const FixedValues& fixed) const;
  void clear_held(Field& v) const;
  [[nodiscard]] std::vector<SideFlux> fluxes(const Field& u) const;

private:
  /// The normal component on one side.
  struct Boundary {
    int axis;
    int end;
    Trace trace;
    Slab areas;
  };
  struct Held {
    int axis;
    int end;
    int component;
    bool fixed;  ///< Otherwise it is zero.
    Trace trace;
  };
  /// The two copies of a repeated periodic end.
  struct Seam {
    int component;
    Trace first;
    Trace last;
  };
  /// One fixed side's part in a null vector z of the Laplacian.
  struct ModePart {
    std::size_t boundary;
    Slab weights;  ///< zᵀ D u is the sum, over the parts, of these times the normal component.
    Slab change;   ///< W⁻¹ Dᵀ z on the side.
  };
  using Mode = std::vector<ModePart>;

  void add_axis(const std::vector<AxisOperator>& axes, int axis);
  void add_mode(const std::vector<AxisOperator>& axes,
                const std::vector<std::vector<double>>& factors);
  void invert_coupling();
  void join_seams(Field& v) const;
  [[nodiscard]] Slab prescribed(const Held& held, const FixedValues& fixed) const;
  SolvabilityAdjustment reconcile(Field& v, const FixedValues& fixed) const;
  void require_balance(const Field& v, double net_outflow, double precision) const;
  [[nodiscard]] Side kind(const Boundary& boundary) const;

  Domain domain_;
  std::vector<Boundary> boundaries_;
  std::vector<Held> held_;
  std::vector<Seam> seams_;
  /// The null vectors that fixed values can contradict. If the box is closed, the first is 1.
  std::vector<Mode> modes_;
  std::vector<double> inverse_coupling_;
  bool closed_;
};

}  // namespace divfree
