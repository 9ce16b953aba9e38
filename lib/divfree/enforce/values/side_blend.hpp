#pragma once

#include <memory>
#include <vector>

#include "divfree/arrays/stencil.hpp"
#include "divfree/enforce/values/symmetriser.hpp"

namespace divfree {

/// Falls from 1 at s = 0 to 0 at s = 1, with no slope or curvature at either.
inline double fade(double s) {
  return s >= 1 ? 0 : (1 - s) * (1 - s) * (1 - s) * (1 + 3 * s + 6 * s * s);
}

struct BlendOptions {
  /// Whether there are boundary values. Without them a blend only joins repeated periodic ends.
  bool has_boundary = false;
  /// How far the blend reaches, as a part of the box.
  double width = 0;
};

struct SideDepartures {
  Departure boundary, periodic;
  /// The number of values that are prescribed and count.
  double prescribed_values = 0;
};

/// Adds to a field what its sides lack, fading inward. A side that a symmetry maps onto a
/// prescribed one takes the values that this implies. NaN marks values that do not count. Every
/// function is collective.
class SideBlend {
public:
  SideBlend() = default;
  SideBlend(const SideBlend&) = delete;
  SideBlend& operator=(const SideBlend&) = delete;
  virtual ~SideBlend() = default;

  virtual void apply(Field& field, const Formula& boundary) const = 0;
  [[nodiscard]] virtual SideDepartures measure(const Field& field,
                                               const Formula& boundary) const = 0;
};

/// Makes the blend that suits a geometry, from those below. Each keeps referring to `locations`.
/// `image` may be empty if the group holds only the identity. Collective.
[[nodiscard]] std::unique_ptr<SideBlend> make_side_blend(const Geometry& geometry,
                                                         const ValueLocations& locations,
                                                         const std::vector<Symmetry>& group,
                                                         const ImageMap& image,
                                                         const BlendOptions& options);

/// Transfinite interpolation from the sides of a grid. It also joins repeated periodic ends.
[[nodiscard]] std::unique_ptr<SideBlend> grid_blend(const ResolvedGeometry& geometry,
                                                    const ValueLocations& locations,
                                                    const std::vector<Symmetry>& group,
                                                    const BlendOptions& options);
/// The same, and then Shepard interpolation from the nearest points where `edge` is 1.
[[nodiscard]] std::unique_ptr<SideBlend> edge_blend(const ResolvedGeometry& geometry,
                                                    const Slab& edge,
                                                    const ValueLocations& locations,
                                                    const std::vector<Symmetry>& group,
                                                    const BlendOptions& options);
/// Shepard interpolation from a mesh's nearest prescribed nodes, faded by the distance to them.
/// @throws Error if there are boundary values, and the field is on the cells.
[[nodiscard]] std::unique_ptr<SideBlend> mesh_blend(const MeshDomain& mesh,
                                                    const ValueLocations& locations,
                                                    const std::vector<Symmetry>& group,
                                                    const ImageMap& image,
                                                    const BlendOptions& options);

/// Whether a component stores both ends of a periodic axis.
[[nodiscard]] bool repeats_end(const Grid& grid, int component, int axis);

/// A blend is affine in the field. Without symmetries, its linear part is a tensor product, which a
/// framework can differentiate by itself. Returns the factor along each axis.
/// @throws Error unless the values are on the nodes or centres of a grid without obstacles.
[[nodiscard]] std::vector<Stencil> blend_factors(const Geometry& geometry,
                                                 const BlendOptions& options);

}  // namespace divfree
