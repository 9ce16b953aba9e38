#include <cmath>

#include "array_transfer.hpp"
#include "divfree/check/mismatch_survey.hpp"
#include "divfree/check/reach.hpp"
#include "divfree/enforce/projection/periodic_projector.hpp"
#include "divfree/enforce/projection/projector.hpp"
#include "divfree/operators/make_constraint.hpp"
#include "geometry.hpp"

namespace divfree::python {
namespace {

/// Whether a mismatch is spread from walls, and from fixed sides.
using Sides = std::array<bool, 2>;

/// Projects every frame of an array.
class FrameProjector {
public:
  FrameProjector(const Geometry& geometry, double tolerance, const std::optional<Input>& density,
                 const std::optional<Input>& weight, const std::string& norm, const Sides& spread,
                 bool takes_source)
      : state_(new State{ArrayTransfer(geometry)}) {
    const CorrectionOptions correction{parse_norm(norm), {spread[0], spread[1]}};
    std::shared_ptr<Constraint> constraint;
    if (density || weight || takes_source) {
      constraint = make_constraint(geometry, correction, true);
      const auto slab = [&](const std::optional<Input>& array) {
        return array ? std::make_unique<Slab>(state_->arrays.read(*array)) : nullptr;
      };
      constraint->set_medium(slab(density).get(), slab(weight).get());
    } else {
      constraint = make_constraint(geometry, correction);
      if (geometry.domain() && !geometry.states() &&
          PeriodicProjector::suits(*geometry.domain(), geometry.scheme()))
        state_->periodic.emplace(*geometry.domain());
    }
    reach_ = find_reach(geometry, *constraint);
    reach_.require_enough();
    state_->projector.emplace(constraint, ProjectorOptions{tolerance});
  }

  [[nodiscard]] Index unreached() const { return static_cast<Index>(reach_.unreached); }

  /// `precision` is that of the values on fixed sides, and `uncertainty` that of the source.
  void project(const Inputs& u, const Outputs& v, const Inputs& boundary, const Inputs& source,
               bool balance, double precision, double uncertainty) {
    for_each_frame(u.at(0), [&](Frame frame) {
      if (project_periodic(u, v, frame)) return;
      const Field given = field(u, frame);
      const Field held = boundary.empty() ? Field() : field(boundary, frame);
      std::optional<Source> wanted;
      if (!source.empty()) {
        const Slab values = state_->arrays.read(source[0], frame);
        wanted = {constraint().divergence().integrate(values),
                  uncertainty * largest_magnitude(values.values())};
      }
      Field result = constraint().make_field();
      state_->projector->project(given, result,
                                 {held.empty() ? nullptr : &held, nullptr, balance, precision},
                                 wanted ? &*wanted : nullptr);
      state_->arrays.write(result, frame, v, u);
    });
  }

  /// A frame that is not finite becomes NaN, which is how a framework learns of an overflow.
  void adjoint(const Inputs& gradient, const Outputs& result, bool values_given) {
    for_each_frame(gradient.at(0), [&](Frame frame) {
      if (project_periodic(gradient, result, frame)) return;
      Field values = field(gradient, frame, true);
      if (std::isinf(std::ranges::max(constraint().divergence().component_scales(values)))) {
        for (Slab& component : values) component.fill(NAN);
      } else {
        state_->projector->apply_adjoint(values, values_given);
      }
      state_->arrays.write(values, frame, result, gradient, true);
    });
  }

  void divergence(const Inputs& u, const PerFrame<double>& result) const {
    Slab balance = constraint().make_balance();
    for_each_frame(u.at(0), [&](Frame frame) {
      const Field values = field(u, frame);
      const std::vector<double> component_scales =
          constraint().divergence().component_scales(values);
      constraint().divergence().apply(values, balance);
      result(frame.sample, frame.time) =
          std::isinf(std::ranges::max(component_scales))
              ? NAN
              : constraint().divergence().relative_divergence(balance, component_scales).value;
    });
  }

private:
  struct State {
    ArrayTransfer arrays;
    std::optional<Projector> projector;
    std::optional<PeriodicProjector> periodic;
  };

  [[nodiscard]] const Constraint& constraint() const { return state_->projector->constraint(); }
  [[nodiscard]] Field field(const Inputs& arrays, Frame frame, bool transposed = false) const {
    return state_->arrays.read(arrays, frame, constraint().field_shapes(), transposed);
  }

  bool project_periodic(const Inputs& u, const Outputs& v, Frame frame) {
    std::optional<PeriodicProjector>& periodic = state_->periodic;
    if (!periodic) return false;
    read(u, frame, periodic->field());
    if (!periodic->project()) return false;
    write(periodic->field(), frame, v);
    return true;
  }

  Embedded<State> state_;
  Reach reach_;
};

Sides sides_to_spread(const Geometry& geometry, const std::string& norm, const Inputs& u,
                      const Inputs& boundary) {
  const CorrectionOptions options{parse_norm(norm)};
  MismatchSurvey survey = geometry.mesh() ? MismatchSurvey(Comm::self(), *geometry.mesh(), options)
                                          : MismatchSurvey(*geometry.domain(), options);
  const ArrayTransfer arrays(geometry);
  const std::vector<Shape> shapes = geometry.resolved().component_shapes();
  for_each_frame(u.at(0), [&](Frame frame) {
    const Field held = boundary.empty() ? Field() : arrays.read(boundary, frame, shapes);
    survey.add(arrays.read(u, frame, shapes), {.field = held.empty() ? nullptr : &held},
               geometry.states());
  });
  const SpreadSides sides = survey.sides_to_spread();
  return {sides.walls, sides.fixed};
}

}  // namespace

void bind_projection(nb::module_& module) {
  module.attr("SURVEYED_FRAMES") = MismatchSurvey::enough_frames;
  module.def("sides_to_spread", sides_to_spread, Turn());
  using Optional = const std::optional<Input>&;
  nb::class_<FrameProjector>(module, "Projector")
      .def(nb::init<const Geometry&, double, Optional, Optional, const std::string&, const Sides&,
                    bool>(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(),
           nb::arg(), Turn())
      .def("unreached", &FrameProjector::unreached)
      .def("project", &FrameProjector::project, Turn())
      .def("adjoint", &FrameProjector::adjoint, Turn())
      .def("divergence", &FrameProjector::divergence, Turn());
}

}  // namespace divfree::python
