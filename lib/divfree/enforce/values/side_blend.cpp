#include "divfree/enforce/values/side_blend.hpp"

#include <optional>

#include "divfree/enforce/values/prescribed_sides.hpp"

namespace divfree {

std::unique_ptr<SideBlend> make_side_blend(const Geometry& geometry,
                                           const ValueLocations& locations,
                                           const std::vector<Symmetry>& group,
                                           const ImageMap& image, const BlendOptions& options) {
  if (geometry.domain() == nullptr)
    return mesh_blend(*geometry.mesh(), locations, group, image, options);
  if (const std::optional<Slab> edge = prescribed_mask_edge(geometry))
    return edge_blend(geometry.resolved(), *edge, locations, group, options);
  return grid_blend(geometry.resolved(), locations, group, options);
}

}  // namespace divfree
