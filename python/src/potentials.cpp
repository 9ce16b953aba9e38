#include "array_transfer.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/enforce/helmholtz/curl_fit.hpp"
#include "divfree/enforce/helmholtz/stream_function.hpp"
#include "divfree/enforce/projection/projector.hpp"
#include "divfree/operators/make_constraint.hpp"
#include "geometry.hpp"

namespace divfree::python {
namespace {

/// The potentials of every frame of an array. The geometry is that of the vector field.
class FramePotentials {
public:
  explicit FramePotentials(const Geometry& geometry)
      : potentials_(new Potentials(
            geometry.mesh() ? make_potentials(Comm::self(), *geometry.mesh(),
                                              {std::ssize(geometry.mesh()->mesh.points), 1, 1})
                            : make_potentials(*geometry.domain(), geometry.scheme()))),
        arrays_(new ArrayTransfer(geometry)) {}

  [[nodiscard]] std::vector<Shape> shapes() const { return potentials_->curl.from_shapes; }

  void apply(const Inputs& from, const Outputs& to, bool gradient, bool transposed) const {
    const FieldMap& map = gradient ? potentials_->negative_gradient : potentials_->curl;
    for_each_frame(from.at(0), [&](Frame frame) {
      const Field given =
          arrays_->read(from, frame, transposed ? map.to_shapes : map.from_shapes, transposed);
      arrays_->write(transposed ? map.transposed(given) : map(given), frame, to, {}, transposed);
    });
  }

  void from_vorticity(const Geometry& open, const Inputs& vorticity, const Outputs& u) const {
    const std::shared_ptr<Constraint> constraint = make_constraint(open, by_volumes);
    const CurlFit fit(*potentials_, *constraint);
    for_each_frame(vorticity.at(0), [&](Frame frame) {
      write(potentials_->curl(fit.from_vorticity(arrays_->read(vorticity, frame, shapes()))), frame,
            u);
    });
  }

  /// `stream_function` is empty in 3-D. Returns its largest misfit.
  double decompose(const Geometry& geometry, const Inputs& u, const Outputs& irrotational,
                   const Outputs& solenoidal, const Outputs& potential,
                   const Component<double>& phi, const Outputs& stream_function) const {
    const std::shared_ptr<Constraint> constraint = make_constraint(geometry, by_volumes);
    find_reach(geometry, *constraint).require_enough();
    Projector projector(constraint,
                        {.tolerance = geometry.mesh() || geometry.states() ? 1e-11 : 1e-12,
                         .keep_multiplier = true});
    const Field counted = counted_values(*constraint);
    const Field blocked =
        geometry.states() ? blocked_values(geometry.domain()->grid(), *constraint) : Field();
    const CurlFit fit(*potentials_, *constraint, geometry.states() ? &blocked : nullptr);
    std::unique_ptr<StreamFunction> stream;
    if (!stream_function.empty()) {
      stream = geometry.mesh() ? make_stream_function(Comm::self(), *geometry.mesh(), shapes()[0])
                               : make_stream_function(*geometry.domain(), geometry.scheme(),
                                                      geometry.states(), *constraint);
    }
    double misfit = 0;
    Field rest = constraint->make_field();
    Slab multiplier(Comm::self(),
                    geometry.mesh() ? geometry.mesh()->shape : geometry.domain()->grid().shape());
    for_each_frame(u.at(0), [&](Frame frame) {
      Field given = arrays_->read(u, frame, constraint->field_shapes());
      for (std::size_t c = 0; c < given.size(); ++c) {
        std::ranges::transform(given[c].values(), counted[c].values(), given[c].values().begin(),
                               [](double value, double counts) { return counts > 0 ? value : 0; });
      }
      projector.project(given, rest);
      for (std::size_t c = 0; c < given.size(); ++c) given[c].add(-1, rest[c]);
      arrays_->write(given, frame, irrotational);
      const Field nearest = fit.nearest(rest);
      arrays_->write(nearest, frame, potential);
      arrays_->write(potentials_->curl(nearest), frame, solenoidal);
      constraint->point_view()->multiplier(projector.multiplier(), multiplier);
      write(multiplier, frame, phi);
      if (!stream) return;
      Field psi = copy_of(nearest);
      misfit = std::max(misfit, stream->find(rest, nearest[0], psi[0]));
      arrays_->write(psi, frame, stream_function);
    });
    return misfit;
  }

private:
  Embedded<Potentials> potentials_;
  Embedded<ArrayTransfer> arrays_;
};

}  // namespace

void bind_potentials(nb::module_& module) {
  nb::class_<FramePotentials>(module, "Potentials")
      .def(nb::init<const Geometry&>(), Turn())
      .def("shapes", &FramePotentials::shapes)
      .def("apply", &FramePotentials::apply, Turn())
      .def("from_vorticity", &FramePotentials::from_vorticity, Turn())
      .def("decompose", &FramePotentials::decompose, Turn());
}

}  // namespace divfree::python
