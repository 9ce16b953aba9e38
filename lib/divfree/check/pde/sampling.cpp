#include "divfree/check/pde/sampling.hpp"

#include <algorithm>

#include "divfree/check/grid_lines.hpp"
#include "divfree/enforce/values/value_locations.hpp"

namespace divfree::pde {

Sampling::Sampling(const Geometry& geometry, int across, const std::vector<Orders>& derivatives,
                   bool has_neumann)
    : face_axis(across) {
  const ResolvedGeometry& resolved = geometry.resolved();
  const bool is_on_faces = face_axis >= 0;
  if (is_on_faces) {
    differences = make_grid_differences(geometry, face_axis);
    noise_filter = std::make_shared<GridLines>(resolved.grid, face_axis);
  } else {
    differences = make_differences(geometry, derivatives);
    noise_filter = make_noise_filter(geometry);
  }
  const int c = std::max(face_axis, 0);
  const ValueLocations locations(geometry, c + 1, is_on_faces);
  const Range own = locations.own(c);
  for (Index p = own.begin; p < own.end; ++p)
    positions.push_back(resolved.in_space(locations.point(c, p)));
  if (has_neumann) neumann.emplace(geometry, c, own);
}

}  // namespace divfree::pde
