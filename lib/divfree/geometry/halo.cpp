#include "divfree/geometry/halo.hpp"

#include <algorithm>

namespace divfree {

Range HaloAxis::kept(Index extent) const {
  const Index lacking = before > 0 && after > 0 && extent + 1 == before + points + after ? 1 : 0;
  return {before - lacking, extent - after + lacking};
}

std::vector<Index> HaloAxis::sources(Index extent) const {
  const Range inside = kept(extent);
  std::vector<Index> places(extent, -1);
  for (Index i = 0; i < extent; ++i) {
    const Index place = i - inside.begin;
    if (inside.contains(i)) {
      places[i] = place;
    } else if (period > 0) {
      places[i] = (place % period + period) % period;
    }
  }
  return places;
}

Halo::operator bool() const {
  return std::ranges::any_of(axes,
                             [](const HaloAxis& axis) { return axis.before + axis.after > 0; });
}

Shape Halo::inside(Shape stored) const {
  for (int a = 0; a < 3; ++a) stored.at(a) = axes.at(a).kept(stored.at(a)).size();
  return stored;
}

Shape Halo::around(Shape shape) const {
  for (int a = 0; a < 3; ++a) shape.at(a) += axes.at(a).before + axes.at(a).after;
  return shape;
}

Halo Halo::wrapped_like(const Grid& grid) const {
  Halo halo = *this;
  for (int a = 0; a < grid.dimension(); ++a) {
    const Axis& axis = grid.axes[a];
    halo.axes.at(a).period = axis.is_periodic() ? axis.size() - (axis.repeated_end ? 1 : 0) : 0;
  }
  return halo;
}

Halo Halo::round_field(std::span<const Shape> shapes) const {
  Halo halo = *this;
  for (const Shape& shape : shapes) {
    for (int a = 0; a < 3; ++a)
      halo.axes.at(a).points = std::min(halo.axes.at(a).points, shape.at(a));
  }
  return halo;
}

}  // namespace divfree
