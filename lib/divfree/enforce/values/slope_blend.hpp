#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "divfree/enforce/values/side_blend.hpp"

namespace divfree {

/// Gives a component's normal derivative at a place. Both vectors are in the geometry's
/// coordinates.
using SlopeFormula = std::function<double(int component, const Point& place, const Point& normal)>;

/// The correction at one side of a grid, as tensor products with a factor for each axis.
struct SideFactors {
  using Product = std::vector<Stencil>;
  int axis = 0;
  /// The lack is guard (g − read u), where g is the prescribed derivative.
  Product read, guard;
  /// The first of each pair takes its part of what is still lacking, and the second turns that into
  /// a change of the field.
  std::vector<std::pair<Product, Product>> levels;
};

/// Adds to a field what its normal derivative lacks, fading inward. It leaves the boundary values
/// and the periodic ends as they are. NaN marks values that do not count. Every function is
/// collective.
class SlopeBlend {
public:
  SlopeBlend() = default;
  SlopeBlend(const SlopeBlend&) = delete;
  SlopeBlend& operator=(const SlopeBlend&) = delete;
  virtual ~SlopeBlend() = default;

  virtual void apply(Field& field, const SlopeFormula& slope) const = 0;
  [[nodiscard]] virtual Departure measure(const Field& field, const SlopeFormula& slope) const = 0;

  /// The largest factor by which the differences amplify an error in the values.
  double gain = 0;
  /// Whether any point of the sides has the values that its difference needs.
  bool has_sites = false;
  /// On a grid, the corrections of the first component in their order.
  std::vector<SideFactors> sides;
};

/// Makes the blend that suits a geometry. It keeps referring to `locations`. `marks` is NaN where
/// values do not count. Collective.
/// @throws Error if the geometry cannot take the condition.
[[nodiscard]] std::unique_ptr<SlopeBlend> make_slope_blend(const Geometry& geometry,
                                                           const ValueLocations& locations,
                                                           const Field& marks,
                                                           const std::vector<Symmetry>& group,
                                                           const BlendOptions& options);
/// The same for a mesh.
[[nodiscard]] std::unique_ptr<SlopeBlend> mesh_slope_blend(const Geometry& geometry,
                                                           const ValueLocations& locations,
                                                           const BlendOptions& options);

}  // namespace divfree
