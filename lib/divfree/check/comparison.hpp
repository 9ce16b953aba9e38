#pragma once

#include <memory>

#include "divfree/check/counted_values.hpp"

namespace divfree {

/// The 2-norm of a difference, and that of the quantity which it is relative to.
struct Distance {
  double distance = 0;
  double norm = 0;
  [[nodiscard]] double relative() const { return distance == 0 ? 0 : distance / norm; }
};

/// How far a field is from a base field. Every value that counts weighs alike, whatever its volume.
struct FieldDifference {
  Distance values;
  /// The distance between the fields' slopes from each value to its neighbours.
  Distance gradients;
  /// The same for the slope of the tangential velocity at no-slip sides and at obstacles' walls.
  Distance shear;
  /// The largest difference in one value.
  Peak largest;
  /// The root mean square of the base's values.
  double typical = 0;
};

/// Compares vector fields in one pass over them.
///
/// A uniform flow has no slope for a difference to be relative to, so the base's slopes count as at
/// least its typical value over the domain's longest side.
class FieldComparison {
public:
  FieldComparison() = default;
  FieldComparison(const FieldComparison&) = delete;
  FieldComparison& operator=(const FieldComparison&) = delete;
  virtual ~FieldComparison() = default;

  /// `scale` must be near the largest value. It is the unit in which squares are summed, so that
  /// they neither overflow nor vanish. Collective.
  [[nodiscard]] FieldDifference compare(const Field& field, const Field& base, double scale) const;
  /// Whether there is a wall at which to measure shear.
  [[nodiscard]] bool has_walls() const { return wall_slopes_ > 0; }

protected:
  /// Sums of squares of the difference, and of the base.
  struct Squares {
    double difference = 0;
    double base = 0;
    void add(double change, double value) {
      difference += change * change;
      base += value * value;
    }
  };
  /// This rank's part of the sums, with values in units of the scale and lengths in units of
  /// `length_`.
  struct Sums {
    Squares values, gradients, shear;
    Peak largest;
  };
  /// `unit` is 1 over the scale. Collective.
  [[nodiscard]] virtual Sums sum(const Field& field, const Field& base, double unit) const = 0;
  /// A derived constructor passes the number of terms in each of this rank's sums. Collective.
  void count_terms(const Comm& comm, Index values, Index slopes, Index wall_slopes);

  double length_ = 0;  ///< The domain's longest side.

private:
  double values_ = 0;
  double slopes_ = 0;
  double wall_slopes_ = 0;
};

/// The constraint says which values count. Nothing that is passed is kept. Collective.
[[nodiscard]] std::unique_ptr<FieldComparison> make_comparison(const Geometry& geometry,
                                                               const Constraint& constraint);

// `make_comparison` chooses between these two. `counted` is 1 for the values that count, and an
// empty one stands for all values.
[[nodiscard]] std::unique_ptr<FieldComparison> grid_comparison(const Domain& domain,
                                                               const Slab* states, Field counted);
[[nodiscard]] std::unique_ptr<FieldComparison> mesh_comparison(const MeshDomain& domain,
                                                               const Slab& counted);

}  // namespace divfree
