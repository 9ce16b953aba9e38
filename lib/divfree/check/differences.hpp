#pragma once

#include <memory>
#include <span>
#include <vector>

#include "divfree/geometry/domain.hpp"
#include "divfree/geometry/mesh_domain.hpp"

namespace divfree {

/// How often to differentiate along x, y and z.
using Orders = std::array<int, 3>;
inline int total(const Orders& orders) { return orders[0] + orders[1] + orders[2]; }

/// The number of points along a line from which a derivative is taken.
constexpr Index stencil_width(int order) { return order <= 2 ? 7 : 9; }
/// An error is taken to be at most this many times the last term that a formula includes.
constexpr double truncation_margin = 3;

/// The weights that give a derivative at 0 of the polynomial through values at these places.
[[nodiscard]] std::vector<double> difference_weights(std::span<const double> places, int order);

/// A value on a side that has prescribed values.
struct SideValue {
  Index point;   ///< The nearest of this rank's nodes or cells.
  Point offset;  ///< From there to the side.
  double value;  ///< NaN if it cannot be had.
  double error;  ///< A bound on that of extrapolation.
  double gain;   ///< By how much it amplifies noise.
};

/// Derivatives in space of values at nodes or centres. NaN marks a value that does not count, and
/// a result that cannot be had without such values. Everything is collective.
class Differences {
public:
  enum class Rule {
    fine,
    coarse,  ///< Of lower order; its distance from the fine rule estimates the truncation error.
    gain,    ///< Multiplies each value by the 2-norm of the fine rule's weights there.
  };

  Differences() = default;
  Differences(const Differences&) = delete;
  Differences& operator=(const Differences&) = delete;
  virtual ~Differences() = default;

  /// Replaces values by their derivative.
  virtual void apply(const Orders& orders, Rule rule, Slab& values) = 0;
  /// On the fixed sides or, if there are none, on all that are not periodic.
  [[nodiscard]] virtual std::vector<SideValue> on_sides(const Slab& values) = 0;

  /// Of the domain's bounding box.
  Point lengths{};
  /// The largest magnitude of a coordinate, in units of the length along it.
  double reach = 0;
};

/// Polynomials along the grid's lines, which turn one-sided at sides and at values that do not
/// count.
[[nodiscard]] std::unique_ptr<Differences> make_differences(const Domain& domain);
/// Polynomials fitted to the rings of nodes or cells round each, for the derivatives in `wanted`.
[[nodiscard]] std::unique_ptr<Differences> make_differences(const Comm& comm,
                                                            const MeshDomain& domain,
                                                            const std::vector<Orders>& wanted);

}  // namespace divfree
