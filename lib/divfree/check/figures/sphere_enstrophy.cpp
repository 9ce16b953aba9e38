#include <algorithm>
#include <cmath>

#include "divfree/check/figures/enstrophy.hpp"
#include "divfree/operators/grid/grid_divergence.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {
namespace {

Grid with_open_sides(Grid grid) {
  for (Axis& axis : grid.axes) axis = axis.opened();
  return grid;
}

/// The vorticity of (u, v) is the divergence of (v, −u). A point beside an obstacle has none.
class SphereEnstrophy final : public EnstrophyMeter {
public:
  SphereEnstrophy(const Geometry& geometry, const Grid& open)
      : volumes_(geometry.volumes()),
        north_(open.curved_axis()),
        divergence_(Domain(geometry.comm(), open),
                    axis_operators(open, geometry.scheme() == Scheme::box ? Scheme::central2
                                                                          : geometry.scheme())),
        areas_(divergence_.make_balance()) {
    Slab ones(volumes_.comm(), volumes_.shape());
    ones.fill(1);
    areas_ = divergence_.integrate(ones);
  }

  double measure(const Field& velocity) override {
    Field turned = divergence_.make_field();
    for (int c = 0; c < 2; ++c) {
      const double sign = c == north_ ? -1 : 1;
      std::ranges::transform(
          velocity[1 - c].values(), volumes_.values(), turned[c].values().begin(),
          [&](double value, double volume) { return volume > 0 ? sign * value : NAN; });
    }
    Slab circulations = divergence_.make_balance();
    divergence_.apply(turned, circulations);
    double sum = 0;
    for (Index r = 0; r < areas_.size(); ++r) {
      const double circulation = circulations.values()[r];
      if (!std::isnan(circulation)) sum += circulation * circulation / areas_.values()[r];
    }
    return areas_.comm().sum(sum) * divergence_.domain().grid().thickness / 2;
  }

private:
  const Slab& volumes_;
  int north_;
  GridDivergence divergence_;
  Slab areas_;
};

}  // namespace

std::unique_ptr<EnstrophyMeter> sphere_enstrophy_meter(const Geometry& geometry) {
  const Grid& grid = geometry.resolved().grid;
  if (grid.location == Location::faces) return nullptr;
  return std::make_unique<SphereEnstrophy>(geometry, with_open_sides(grid));
}

}  // namespace divfree
