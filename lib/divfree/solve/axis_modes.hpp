#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "divfree/arrays/dense_basis.hpp"
#include "divfree/arrays/fourier.hpp"
#include "divfree/arrays/node_cosines.hpp"
#include "divfree/operators/grid/axis_operator.hpp"
#include "divfree/solve/cosine_modes.hpp"

namespace divfree {

/// The kind of basis that diagonalises an axis.
struct AxisBasis {
  explicit AxisBasis(const AxisOperator& axis)
      : is_fourier(axis.circulant), mirror(is_fourier ? std::nullopt : find_mirror(axis)) {}

  /// Whether the basis is a dense matrix of eigenvectors, and not a fast transform.
  [[nodiscard]] bool is_dense() const { return !is_fourier && !mirror; }

  bool is_fourier;
  std::optional<MirrorAt> mirror;  ///< If there is one, the basis is cosines.
};

/// A basis V in which the stiffness A and the mass M of an axis are both diagonal.
class AxisModes {
public:
  /// A dense basis takes n³ operations to find, so TransformSolver refuses longer ones.
  static constexpr Index longest_dense_axis = 8192;

  AxisModes(const AxisOperator& axis, const AxisBasis& basis);

  /// The diagonals of VᵀAV and VᵀMV. The entries of null modes are exactly 0.
  [[nodiscard]] const std::vector<double>& stiffness() const { return stiffness_; }
  [[nodiscard]] const std::vector<double>& mass() const { return mass_; }

  /// Multiplies each line by Vᵀ. `from` and `to` may be the same lines.
  void analyse(const ConstLines& from, const Lines& to) const;
  /// Multiplies each line by V.
  void synthesise(const Lines& lines) const;

private:
  void use_fourier_modes(const AxisOperator& axis);
  void use_cosines(const AxisOperator& axis, MirrorAt mirror);
  void use_eigenvectors(const AxisOperator& axis);

  std::vector<double> stiffness_;
  std::vector<double> mass_;
  std::optional<std::variant<Sinusoids, NodeCosines, DenseBasis>> basis_;
};

}  // namespace divfree
