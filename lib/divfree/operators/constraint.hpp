#pragma once

#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "divfree/domain/domain.hpp"
#include "divfree/operators/axis_operator.hpp"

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
struct Reconciliation {
  double imbalance = 0;   ///< The net outflow that was removed.
  double adjustment = 0;  ///< The largest change of a fixed value, checkerboard share included.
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
[[noreturn]] void refuse_imbalance(std::string_view region, double net_outflow,
                                   const std::vector<SideFlux>& fluxes);

/// This rank's rows of a sparse matrix, in CSR form with global columns.
struct SparseRows {
  std::vector<Index> starts{0};
  std::vector<Index> columns;
  std::vector<double> values;
};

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

/// A discrete divergence D, weights W and the values that are held. Every function that takes a
/// field or a slab is collective.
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
  /// v −= W⁻¹ Dᵀ λ. The held values stay as they are, unless `held_too`.
  virtual void correct(const Slab& multiplier, Field& v, bool held_too) const = 0;

  /// Whether `impose` can change anything.
  [[nodiscard]] virtual bool holds_values() const = 0;
  /// Gives v its held values, such that D v = 0 can be reached without changing them.
  /// @throws Error if a closed region has a net flux and may not be balanced.
  virtual Reconciliation impose(Field& v, const FixedValues& fixed) const = 0;
  /// Sets the held values to zero.
  virtual void clear_held(Field& v) const = 0;

  /// v = W v, or W⁻¹ v.
  virtual void weigh(Field& v, bool inverse) const = 0;
  /// ‖u‖_W and ‖u − v‖_W. `scale` is near the largest value, and keeps the squares in range.
  [[nodiscard]] virtual double norm(const Field& u, double scale) const = 0;
  [[nodiscard]] virtual double distance(const Field& u, const Field& v, double scale) const = 0;

  /// The largest |balance| / (volume · Σₐ speedₐ / hₐ), and where it is.
  [[nodiscard]] virtual Peak relative_divergence(const Slab& balance,
                                                 std::span<const double> speeds) const = 0;
  [[nodiscard]] virtual std::vector<std::string> side_names() const = 0;
  /// In the order of `side_names`.
  [[nodiscard]] virtual std::vector<SideFlux> fluxes(const Field& u) const = 0;
  [[nodiscard]] virtual std::unique_ptr<PointView> make_point_view() const = 0;

  /// The 1-D factors of D W⁻¹ Dᵀ; none unless it is separable.
  [[nodiscard]] virtual std::span<const AxisOperator> factors() const { return {}; }
  /// D W⁻¹ Dᵀ as a matrix.
  /// @throws Error if the scheme has no sparse one.
  [[nodiscard]] virtual SparseRows laplacian() const = 0;
};

}  // namespace divfree
