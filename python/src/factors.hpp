#pragma once

// The 1-D factors of the core's maps on a whole box. The package divfree._native applies them to
// the arrays of PyTorch and JAX.

#include <optional>
#include <utility>
#include <vector>

#include "divfree/operators/constraint.hpp"
#include "divfree/operators/potentials.hpp"

namespace divfree::python {

/// One axis's part in D, in W⁻¹ Dᵀ and in the solve.
struct AxisFactors {
  Stencil difference, area;
  /// W⁻¹ times the transposes of those two, for changes that leave the held values alone.
  Stencil normal_gradient, tangential_gradient;
  std::vector<double> steps;
  /// On a spectral axis, the κ of the Fourier derivative for each mode of a real transform.
  std::vector<double> wavenumbers;
  /// The modes, one after another. There are none if they are those of the Fourier transform.
  std::vector<double> modes;
  std::vector<double> stiffness, mass;  ///< See AxisModes.
  std::vector<double> positions;        ///< Of the balances.
  /// The ends at which a row lies on a pole. If there are any, the modes are those of `waves`,
  /// which are as in AxisOperator.
  std::vector<int> pole_rows;
  std::vector<AxisFactors> waves;
};

/// One component on one side. See Trace::Factors.
struct SideFactors {
  int component, axis;
  Stencil read, lift;
};

/// A fixed side's part in a mode; see GridHeldValues. The arrays have the shape of the side.
struct ModePartFactors {
  SideFactors side;
  std::vector<double> weights, change;
};

/// A SpreadingStep, with a stencil for each axis.
struct StepFactors {
  int component;
  std::vector<Stencil> read, extend;
};

/// All that a Projector does on a whole box.
struct BoxFactors {
  std::vector<AxisFactors> axes;
  std::vector<SideFactors> fixed_sides, walls;
  std::vector<std::pair<SideFactors, SideFactors>> seams;
  std::vector<std::vector<ModePartFactors>> modes;
  std::vector<double> inverse_coupling;
  /// The area of the fixed sides if no side is open, and otherwise 0.
  double closed_area = 0;
  std::vector<StepFactors> mismatch_steps, leak_steps;
};

/// A term of a FieldMap; see FieldMap::Factors.
struct TermFactors {
  int source, target;
  std::vector<Stencil> first, last;
  std::optional<int> fourier_axis;
  std::vector<double> wavenumbers;
};

/// Returns nothing unless the constraint is a whole box's, and every axis without Fourier modes has
/// at most `longest_dense_axis` balances.
[[nodiscard]] std::optional<BoxFactors> box_factors(const Constraint& constraint,
                                                    Index longest_dense_axis);

/// Returns nothing unless every term has factors.
[[nodiscard]] std::optional<std::vector<TermFactors>> term_factors(const FieldMap& map);

}  // namespace divfree::python
