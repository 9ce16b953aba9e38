#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "divfree/arrays/stencil.hpp"
#include "divfree/geometry/geometry.hpp"

namespace divfree {

/// How often to differentiate along x, y and z.
using Orders = std::array<int, 3>;
inline int total(const Orders& orders) { return orders[0] + orders[1] + orders[2]; }
inline Orders once_along(int direction) {
  Orders orders{};
  orders.at(direction) = 1;
  return orders;
}

/// The number of points along a line from which a derivative of this order is taken.
constexpr Index stencil_width(int order) { return order <= 2 ? 7 : 9; }
/// An error is taken to be at most this many times the last term that a formula includes.
constexpr double truncation_margin = 3;

/// The weights that give a derivative at 0 of the polynomial through values at these places.
[[nodiscard]] std::vector<double> difference_weights(std::span<const double> places, int order);

/// The field's value at one point of the boundary where values are prescribed.
struct SideValue {
  Index point = 0;   ///< The nearest of this rank's values.
  Point offset{};    ///< The way from there to the side.
  double value = 0;  ///< NaN if it cannot be had.
  double error = 0;  ///< A bound on the error of extrapolating to the side.
  double gain = 1;   ///< The factor by which extrapolating amplifies noise.
};

/// Takes derivatives in space at the nodes or centres. NaN marks a value that does not count,
/// and a result that cannot be had without such values. Everything is collective.
class Differences {
public:
  enum class Rule {
    fine,    ///< The most accurate formula.
    coarse,  ///< A formula of lower order, whose distance from the fine one estimates the error.
    wider,   ///< On a grid, the formula with one point more. On a mesh it is the fine one.
    gain,    ///< Multiplies each value by the 2-norm of the fine formula's weights there.
  };

  Differences() = default;
  Differences(const Differences&) = delete;
  Differences& operator=(const Differences&) = delete;
  virtual ~Differences() = default;

  /// Replaces values by their derivative. Values on faces take the shape of the cells.
  virtual void apply(const Orders& orders, Rule rule, Slab& values) = 0;
  /// Returns the values on the sides that enforce/values/prescribed_sides.hpp describes.
  [[nodiscard]] virtual std::vector<SideValue> on_sides(const Slab& values) = 0;

  /// Whether the values are on faces, so that even the order 0 is a formula with an error.
  bool interpolates = false;
  /// The lengths of the domain's bounding box.
  Point lengths{};
  /// The largest magnitude of a coordinate, over the length along it. The rounding of coordinates
  /// grows with it.
  double remoteness = 0;
};

/// Makes the differences that can take the derivatives in `wanted`. The geometry must outlive them.
/// Collective.
[[nodiscard]] std::unique_ptr<Differences> make_differences(const Geometry& geometry,
                                                            const std::vector<Orders>& wanted);

/// About how many float64 values the differences keep for each point, for so many derivatives.
[[nodiscard]] double differences_values_per_point(const ResolvedGeometry& geometry,
                                                  double derivatives);

/// On a grid, derivatives come from polynomials along its lines, which turn one-sided at sides and
/// at values that do not count. The values are on the faces across `face_axis`, unless it is −1.
[[nodiscard]] std::unique_ptr<Differences> make_grid_differences(const Geometry& geometry,
                                                                 int face_axis = -1);
/// On a mesh, they come from polynomials that are fitted to the rings of nodes or cells round each.
[[nodiscard]] std::unique_ptr<Differences> make_mesh_differences(const Comm& comm,
                                                                 const MeshDomain& domain,
                                                                 const std::vector<Orders>& wanted);

/// The fine formula along an axis all of whose values count, as a matrix. The axis must have more
/// points than the order.
[[nodiscard]] Stencil derivative_matrix(const Axis& axis, int order);

}  // namespace divfree
