#pragma once

#include <memory>

#include "divfree/enforce/values/symmetriser.hpp"

namespace divfree {

/// Falls from 1 at s = 0 to 0 at s = 1, with no slope or curvature at either.
inline double fade(double s) {
  return s >= 1 ? 0 : (1 - s) * (1 - s) * (1 - s) * (1 + 3 * s + 6 * s * s);
}

struct BlendOptions {
  /// Whether values are prescribed: on the fixed sides or, with none, on all that are not periodic.
  bool has_boundary = false;
  /// How far the blend reaches, as a part of the box.
  double width = 0.25;
  /// 1 at further nodes or centres of a grid whose values are prescribed, such as those along the
  /// edge of a mask. It is not kept.
  const Slab* edge = nullptr;
};

struct SideDepartures {
  Departure boundary, periodic;
  /// How many prescribed values count.
  double held = 0;
};

/// Adds to a field what its sides lack, fading inward. Where a symmetry maps a side onto a
/// prescribed one, it takes the values that this implies. NaN marks values that do not count.
/// All is collective.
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

/// Whether a component stores both ends of a periodic axis.
[[nodiscard]] bool repeats_end(const Grid& grid, int component, int axis);

/// Transfinite interpolation, which also joins repeated ends. All keep referring to `sites`.
[[nodiscard]] std::unique_ptr<SideBlend> grid_blend(const ValueLocations& locations,
                                                    const std::vector<Symmetry>& group,
                                                    const BlendOptions& options);
/// The same, and then Shepard interpolation from the nearest points of `options.edge`.
[[nodiscard]] std::unique_ptr<SideBlend> edge_blend(const ValueLocations& locations,
                                                    const std::vector<Symmetry>& group,
                                                    const BlendOptions& options);
/// Shepard interpolation from the nearest prescribed nodes, faded by the distance to them.
[[nodiscard]] std::unique_ptr<SideBlend> mesh_blend(const ValueLocations& locations,
                                                    const MeshDomain& mesh,
                                                    const std::vector<Symmetry>& group,
                                                    const ImageMap& image,
                                                    const BlendOptions& options);

}  // namespace divfree
