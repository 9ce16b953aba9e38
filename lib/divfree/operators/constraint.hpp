#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/geometry/domain.hpp"
#include "divfree/operators/spreading.hpp"

namespace divfree {

/// How to treat the values on fixed sides.
struct FixedValues {
  /// Where they come from: a field like the input, or a formula, or else the input itself.
  const Field* field = nullptr;
  Formula formula = nullptr;
  /// If they carry a net flux into a closed region, change them by the least amount.
  bool balance = false;
  /// The relative rounding error of the input. An imbalance that small needs no permission.
  double precision = std::numeric_limits<double>::epsilon();
};

/// What it took to make the fixed values solvable.
struct SolvabilityAdjustment {
  double imbalance = 0;   ///< The net outflow that was removed.
  double adjustment = 0;  ///< The largest change of a fixed value, checkerboard share included.
  double source_adjustment = 0;  ///< The same for the source, per unit volume.
};

struct SideFlux {
  std::string side;
  Side kind;
  double outflow;
};

struct Peak {
  double value = 0;
  Point place{};
};

/// The highest of the ranks' peaks. Collective.
[[nodiscard]] Peak highest(const Comm& comm, const Peak& own);

/// The net flux that rounding can explain, as a share of the largest speed times the fixed area.
[[nodiscard]] double rounding_imbalance(double precision);
/// What the divergence must equal, as its integral over each control volume.
struct Source {
  Slab integrals;
  /// How far rounding of the data may have moved it, per unit volume.
  double uncertainty = 0;
  /// It is −∂ρ/∂t, at least in part, so that a total means that mass drifts.
  bool from_density = false;
};

/// `excess` is the net outflow less `total_source`.
[[noreturn]] void refuse_imbalance(std::string_view region, double excess,
                                   const std::vector<SideFlux>& fluxes,
                                   const Source* source = nullptr, double total_source = 0);

/// How the Poisson equation is best solved.
enum class Method {
  transforms,             ///< Directly, by the 1-D factors.
  krylov_and_transforms,  ///< The factors are those of a nearby problem.
  diagonal,               ///< CG, with the matrix's diagonal for a preconditioner.
  multigrid,
  factorisation,
};

/// Tells an iterative method by what factor its residual is still too large. Collective.
using SolveGoal = std::function<double(const Slab& residual)>;
/// Solves (D W⁻¹ Dᵀ) x = b.
using LinearSolve = std::function<void(const Slab& b, Slab& x, const SolveGoal& goal)>;

/// Brings values to the domain's nodes or cell centres, for display. Collective.
class PointView {
public:
  PointView() = default;
  PointView(const PointView&) = delete;
  PointView& operator=(const PointView&) = delete;
  virtual ~PointView() = default;

  virtual void component(const Field& u, int c, Slab& values) const = 0;
  /// The balance per unit volume.
  virtual void divergence(const Slab& balance, Slab& values) const = 0;
  virtual void multiplier(const Slab& multiplier, Slab& values) const = 0;
};

/// A discrete divergence D, weights W and the values that are held. With a density, D includes it.
/// Every function that takes a field or a slab is collective.
class Constraint {
public:
  Constraint() = default;
  Constraint(const Constraint&) = delete;
  Constraint& operator=(const Constraint&) = delete;
  virtual ~Constraint() = default;

  [[nodiscard]] virtual std::vector<Shape> field_shapes() const = 0;
  [[nodiscard]] virtual Field make_field() const = 0;
  /// Zeros, one for each control volume.
  [[nodiscard]] virtual Slab make_balance() const = 0;

  /// balance = D u, the net outflow of each control volume.
  virtual void apply(const Field& u, Slab& balance) const = 0;
  /// The same, and returns the speeds of u, in one pass over it.
  [[nodiscard]] virtual std::vector<double> apply_and_measure_scale(const Field& u,
                                                                    Slab& balance) const;
  /// v −= W⁻¹ Dᵀ λ. The held values stay as they are, unless `held_too`.
  virtual void correct(const Slab& multiplier, Field& v, bool held_too) const = 0;
  /// v = u − W⁻¹ Dᵀ λ, in one pass over v.
  virtual void correct_copy(const Slab& multiplier, const Field& u, Field& v) const;
  /// balance = D W⁻¹ Dᵀ λ. The two slabs may be the same.
  virtual void apply_laplacian(const Slab& multiplier, Slab& balance) const;

  /// Whether `impose` can change a field.
  [[nodiscard]] virtual bool holds_values() const = 0;
  /// Gives v its held values, and makes those and the source, if there is one, solvable.
  /// @throws Error if a closed region does not balance and may not be made to.
  virtual SolvabilityAdjustment impose(Field& v, const FixedValues& fixed,
                                       Source* source) const = 0;
  /// Sets the held values to zero.
  virtual void clear_held(Field& v) const = 0;
  /// How a mismatch in the held values is continued inward. Empty if it is not.
  [[nodiscard]] virtual const Spreading& spreading() const = 0;
  /// Lessens a spread velocity where the user's weight trusts the input, and sets it to zero where
  /// values do not count. One that `is_mass_flux` is divided by the largest density, so that the
  /// flux of a heavy fluid cannot hurl a light one about.
  virtual void temper(Field& /*spread*/, bool /*is_mass_flux*/) const {}
  /// Finds what `impose` needs to know and the structure does not tell. Does so only once.
  virtual void find_null_space(const LinearSolve& /*solve*/, bool /*with_source*/) {}

  /// v = W v, or W⁻¹ v, where the values count.
  virtual void weigh(Field& v, bool inverse) const = 0;
  /// ‖u‖_W and ‖u − v‖_W. `scale` is near the largest value, and keeps the squares in range.
  [[nodiscard]] virtual double norm(const Field& u, double scale) const = 0;
  [[nodiscard]] virtual double distance(const Field& u, const Field& v, double scale) const = 0;
  /// The largest magnitude of each component, times any density, among the values that count.
  [[nodiscard]] virtual std::vector<double> component_scales(const Field& u) const = 0;

  /// The largest |balance| / (volume · Σₐ speedₐ / hₐ), and where it is.
  [[nodiscard]] virtual Peak relative_divergence(
      const Slab& balance, std::span<const double> component_scales) const = 0;
  [[nodiscard]] virtual std::vector<SideFlux> fluxes(const Field& u) const = 0;
  [[nodiscard]] virtual std::shared_ptr<const PointView> point_view() const = 0;

  [[nodiscard]] virtual Method method() const = 0;
  /// The 1-D factors, for the methods that use transforms.
  [[nodiscard]] virtual std::span<const AxisOperator> factors() const = 0;
  /// Roughly 1 / diag L, where the factors have null vectors that L may lack; otherwise empty.
  [[nodiscard]] virtual std::span<const double> inverse_diagonal() const { return {}; }
  /// D W⁻¹ Dᵀ as a matrix. Rows that are empty may have 1 on the diagonal instead.
  /// @throws Error if the scheme has no sparse one.
  [[nodiscard]] virtual SparseMatrix laplacian() const = 0;
  /// Its diagonal, with 0 for empty rows, where `apply_laplacian` is faster than the matrix.
  [[nodiscard]] virtual std::optional<std::vector<double>> unassembled_diagonal() const {
    return {};
  }
};

/// @throws Error if an axis is spectral.
void require_sparse(std::span<const AxisOperator> factors);

}  // namespace divfree
