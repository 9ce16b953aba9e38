#include "divfree/enforce/helmholtz/sphere_stream_function.hpp"

#include <vector>

#include "divfree/operators/grid/sphere_potentials.hpp"
#include "divfree/operators/make_constraint.hpp"

namespace divfree {
namespace {

class SphereStreamFunction final : public StreamFunction {
public:
  SphereStreamFunction(const Geometry& geometry, const Constraint& constraint)
      : grid_(geometry.resolved().grid) {
    // Among obstacles the fit reads no metric, and so can take the geometry as it is.
    if (geometry.states() != nullptr) {
      planar_ = make_stream_function(geometry, constraint);
      return;
    }
    const Geometry flat(geometry.comm(), ResolvedGeometry(flattened(grid_), geometry.scheme()));
    flat_constraint_ = make_constraint(flat, by_volumes);
    planar_ = make_stream_function(flat, *flat_constraint_);
  }

private:
  double fit(const Field& flow, Slab& psi) const override {
    const int up = grid_.curved_axis();
    Field fluxes = copy_of(flow);
    for (int c = 0; c < 2; ++c) {
      std::vector<double> areas = grid_.positions(c, up);
      for (double& area : areas) area = grid_.metric.area(grid_.axes[c].direction(), area);
      // The sign is that of meteorology, which is the opposite of the planar one.
      for (Index p = 0; p < fluxes[c].size(); ++p)
        fluxes[c].values()[p] *= -areas[fluxes[c].index_of(p).at(up)];
    }
    return planar_->find(fluxes, Slab(psi.comm(), psi.shape()), psi);
  }

  Grid grid_;
  std::shared_ptr<Constraint> flat_constraint_;
  std::unique_ptr<StreamFunction> planar_;
};

}  // namespace

std::unique_ptr<StreamFunction> make_sphere_stream_function(const Geometry& geometry,
                                                            const Constraint& constraint) {
  return std::make_unique<SphereStreamFunction>(geometry, constraint);
}

}  // namespace divfree
