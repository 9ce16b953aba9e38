#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array_transfer.hpp"
#include "divfree/arrays/flat_layout.hpp"
#include "divfree/check/projection_summary.hpp"
#include "divfree/check/scheme_comparison.hpp"
#include "divfree/check/spreading_choice.hpp"
#include "divfree/check/time_derivative.hpp"
#include "divfree/enforce/projection/periodic_projector.hpp"
#include "divfree/operators/choose_scheme.hpp"
#include "factors.hpp"
#include "geometry.hpp"
#include "report_data.hpp"

namespace divfree::python {
namespace {

/// The frame with this number, when those of an array are counted sample by sample.
Frame nth_frame(const Input& array, Index number) {
  const auto times = static_cast<Index>(array.shape(1));
  return {number / times, number % times};
}

/// The norm and the spreading of a projection.
struct Correction {
  Correction(const Geometry& geometry, const std::string& norm, const std::string& spread)
      : setting(parse_spread(spread)),
        options{parse_norm(norm), sides_to_spread(setting)},
        spreading_matters(divfree::spreading_matters(geometry.resolved(), options.norm)) {}

  [[nodiscard]] bool depends_on_data() const {
    return setting == Spread::automatic && spreading_matters;
  }
  void survey(const Geometry& geometry, const Inputs& u, const Inputs& boundary) {
    const ArrayTransfer arrays(geometry);
    const std::vector<Shape> shapes = geometry.resolved().component_shapes();
    const auto add_frame = [&](Index number, MismatchSurvey& frames) {
      const Frame frame = nth_frame(u[0], number);
      const Field held = boundary.empty() ? Field() : arrays.read(boundary, frame, shapes);
      frames.add(arrays.read(u, frame, shapes), {.field = held.empty() ? nullptr : &held});
    };
    const auto count = static_cast<Index>(u.at(0).shape(0) * u.at(0).shape(1));
    SpreadingChoice choice = choose_spreading(geometry, options.norm, count, add_frame);
    options.spread = choice.sides;
    notes = std::move(choice.notes);
  }

  Spread setting;
  CorrectionOptions options;
  bool spreading_matters;
  std::vector<std::string> notes;
};

/// The arrays that go with a field, and how to treat them. Each list is empty if there is none.
struct Companions {
  Inputs boundary_values;
  Inputs source;
  /// A density for each frame, in place of the one that the projector was made with.
  Inputs density;
  /// The times of the frames if the density changes with them, and otherwise empty.
  std::vector<double> times;
  bool balance = false;
  /// The relative rounding of the values on fixed sides, of the source and of the density.
  double fixed_precision = 0;
  double source_precision = 0;
  double density_precision = 0;
};

bool round_to_float32(Field& field) {
  for_each_value(field, [](Index /*number*/, double& value) {
    // A value out of range stays as it is, for Python to refuse.
    const auto rounded = static_cast<float>(value);
    if (std::isfinite(rounded)) value = rounded;
  });
  return true;
}

/// Projects every frame of an array.
class FrameProjector {
public:
  /// The geometry must outlive this.
  FrameProjector(const Geometry& geometry, const Correction& correction, double tolerance,
                 const std::optional<Input>& density, const std::optional<Input>& weight,
                 bool takes_source)
      : geometry_(geometry),
        correction_(correction),
        has_medium_(density || weight || takes_source),
        state_(new State{.arrays = ArrayTransfer(geometry),
                         .projector = CheckedProjector(
                             geometry, correction.options, has_medium_,
                             {.tolerance = tolerance, .expect_source = takes_source})}) {
    const auto slab = [&](const std::optional<Input>& array) {
      return array ? std::make_unique<Slab>(state_->arrays.read(*array)) : nullptr;
    };
    state_->weight = slab(weight);
    state_->projector.prepare(slab(density).get(), state_->weight.get());
    if (!has_medium_) state_->periodic = make_periodic_projector(geometry);
  }

  [[nodiscard]] Index unreached() const {
    return static_cast<Index>(state_->projector.reach().unreached);
  }

  [[nodiscard]] std::optional<BoxFactors> factors(Index longest_dense_axis) const {
    return box_factors(constraint(), longest_dense_axis);
  }

  void project(const Inputs& u, const Outputs& v, const Companions& companions) {
    for_each_frame(u.at(0), [&](Frame frame) {
      if (project_periodic(u, v, frame)) return;
      Field result = constraint().make_field();
      state_->projector.project(read_frame(u, companions, frame).input(), result);
      state_->arrays.write(result, frame, v, u);
    });
  }

  /// Projects each frame and measures it. If `is_float32`, the result is measured after rounding to
  /// that type.
  ReportData project_and_report(const Inputs& u, const Outputs& v, const Companions& companions,
                                const Inputs& reference, bool is_float32) {
    require_frames_to_report(u.at(0));
    if (!state_->meter) state_->meter.emplace(geometry_, state_->projector);
    std::vector<ProjectionFigures> frames;
    std::vector<std::string> obeyed_scheme;
    SchemeComparison schemes;
    for_each_frame(u.at(0), [&](Frame frame) {
      const FrameData data = read_frame(u, companions, frame);
      const Field truth = reference.empty() ? Field() : read_field(reference, frame);
      if (!truth.empty() && !is_finite(truth))
        refuse("`reference` is not finite where values count. Repair it");
      Field result = constraint().make_field();
      frames.push_back(state_->meter->project(data.input(), truth.empty() ? nullptr : &truth,
                                              result, is_float32 ? round_to_float32 : nullptr));
      state_->arrays.write(result, frame, v, u);
      if (frames.size() > 1 || !can_compare_schemes(geometry_.resolved(), has_medium_)) return;
      obeyed_scheme = suggest_obeyed_scheme(geometry_.comm(), geometry_.resolved(), data.field);
      if (!truth.empty()) {
        schemes = compare_schemes(geometry_.comm(), geometry_.resolved(), correction_.options,
                                  truth, data.input().fixed);
      }
    });
    ReportData report = report_on(frames, u[0], !reference.empty());
    report.add_notes(obeyed_scheme);
    report.add(schemes.figures);
    report.add_notes(schemes.notes);
    return report;
  }

  /// A frame that is not finite becomes NaN, which is how a framework learns of an overflow.
  void adjoint(const Inputs& gradient, const Outputs& result, bool values_given) {
    for_each_frame(gradient.at(0), [&](Frame frame) {
      if (project_periodic(gradient, result, frame)) return;
      Field values = read_field(gradient, frame, true);
      if (is_finite(values)) {
        state_->projector.projector().apply_adjoint(values, values_given);
      } else {
        for (Slab& component : values) component.fill(NAN);
      }
      state_->arrays.write(values, frame, result, gradient, true);
    });
  }

  void divergence(const Inputs& u, const PerFrame<double>& result) const {
    Slab balance = constraint().make_balance();
    for_each_frame(u.at(0), [&](Frame frame) {
      const Field values = read_field(u, frame);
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
    CheckedProjector projector;
    std::unique_ptr<Slab> weight;
    std::optional<PeriodicProjector> periodic;
    std::optional<ProjectionMeter> meter;  ///< It is made for the first report.
  };
  /// Owns what a ProjectionInput borrows.
  struct FrameData {
    [[nodiscard]] ProjectionInput input() const {
      ProjectionInput input{field, fixed, divergence ? &*divergence : nullptr};
      if (!boundary_values.empty()) input.fixed.field = &boundary_values;
      return input;
    }
    Field field;
    FixedValues fixed;
    Field boundary_values;
    std::optional<WantedDivergence> divergence;
  };

  [[nodiscard]] const Constraint& constraint() const { return state_->projector.constraint(); }
  [[nodiscard]] bool is_finite(const Field& field) const {
    return !std::isinf(std::ranges::max(constraint().divergence().component_scales(field)));
  }
  [[nodiscard]] Field read_field(const Inputs& arrays, Frame frame, bool transposed = false) const {
    return state_->arrays.read(arrays, frame, constraint().field_shapes(), transposed);
  }

  /// Also sets the projector up for the frame's own density, if there is one.
  [[nodiscard]] FrameData read_frame(const Inputs& u, const Companions& companions, Frame frame) {
    if (!companions.density.empty()) {
      const Slab density = state_->arrays.read(companions.density[0], frame);
      state_->projector.prepare(&density, state_->weight.get());
    }
    FrameData data{
        .field = read_field(u, frame),
        .fixed = {.balance = companions.balance, .precision = companions.fixed_precision}};
    if (!companions.boundary_values.empty())
      data.boundary_values = read_field(companions.boundary_values, frame);
    if (!companions.source.empty()) {
      data.divergence = divergence_of_source(
          geometry_, state_->arrays.read(companions.source[0], frame), companions.source_precision);
    }
    if (!companions.times.empty()) subtract_rate(companions, frame, data.divergence);
    return data;
  }

  void subtract_rate(const Companions& companions, Frame frame,
                     std::optional<WantedDivergence>& wanted) const {
    if (!wanted) wanted = {Slab(geometry_.comm(), geometry_.resolved().scalar_shape())};
    const std::vector<TimeWeight> weights = time_derivative(
        frame.time, std::ssize(companions.times), [&](Index k) { return companions.times[k]; });
    // Obstacles stand still here, so only the fluid has a rate, and every frame has the same fluid.
    ResolvedGeometry without_obstacles = geometry_.resolved();
    without_obstacles.mask.reset();
    without_obstacles.solid.reset();
    std::map<Index, Slab> densities;
    for (const TimeWeight& term : weights) {
      Slab density = state_->arrays.read(companions.density.at(0), {frame.sample, term.frame});
      for (Index p = 0; p < density.size(); ++p) {
        if (!geometry_.is_active(p)) density.values()[p] = 0;
      }
      densities.emplace(term.frame, std::move(density));
    }
    wanted->from_density = true;
    wanted->uncertainty += subtract_density_rate(
        without_obstacles, weights, [&](Index k) { return DensityFrame{&densities.at(k)}; },
        companions.density_precision, wanted->values);
  }

  /// Returns false if the frame needs the general projector, which also names its faults.
  bool project_periodic(const Inputs& u, const Outputs& v, Frame frame) {
    std::optional<PeriodicProjector>& periodic = state_->periodic;
    if (!periodic) return false;
    read(u, frame, periodic->field());
    if (!periodic->project()) return false;
    state_->arrays.write(periodic->field(), frame, v, u);
    return true;
  }

  [[nodiscard]] ReportData report_on(const std::vector<ProjectionFigures>& frames,
                                     const Input& array, bool has_reference) const {
    const ResolvedGeometry& resolved = geometry_.resolved();
    const ProjectionSummary summary = summarise(
        frames, {.has_reference = has_reference, .has_fixed_side = resolved.has_side(Side::fixed)});
    ReportData report{.notes = correction_.notes};
    report.add(summary.figures);
    report.add_notes(summary.notes_on_errors);
    report.add_notes(summary.notes);
    report.set({"scheme"}, scheme_name(resolved.scheme));
    if (correction_.spreading_matters)
      report.set({"spread"}, std::string(correction_.options.spread.name()));

    for (const auto& [figure, number] : {std::pair("divergence", summary.worst_divergence),
                                         std::pair("change", summary.worst_change),
                                         std::pair("largest_change", summary.worst_value)}) {
      const Frame frame = nth_frame(array, static_cast<Index>(number));
      report.set({"worst", figure, "sample"}, frame.sample);
      report.set({"worst", figure, "frame"}, frame.time);
    }
    report.set({"worst", "divergence", "place"},
               resolved.coordinates(frames[summary.worst_divergence].divergence_before.place));
    report.set({"worst", "largest_change", "place"},
               resolved.coordinates(frames[summary.worst_value].change.largest.place));
    for (const auto& [side, before, after] : frames[summary.worst_change].outflows) {
      report.set({"flux", side, "before"}, before);
      report.set({"flux", side, "after"}, after);
      report.set({"frames", "flux_after", side}, summary.outflows_after.at(side));
    }
    return report;
  }

  const Geometry& geometry_;
  Correction correction_;
  bool has_medium_;
  Embedded<State> state_;
};

}  // namespace

void bind_projection(nb::module_& module) {
  nb::class_<ReportData>(module, "ReportData")
      .def_ro("figures", &ReportData::figures)
      .def_ro("notes", &ReportData::notes);
  nb::class_<Correction>(module, "Correction")
      .def(nb::init<const Geometry&, const std::string&, const std::string&>())
      .def("depends_on_data", &Correction::depends_on_data)
      .def("survey", &Correction::survey, Turn())
      .def("spread_sides", [](const Correction& correction) {
        return std::pair(correction.options.spread.walls, correction.options.spread.fixed);
      });
  nb::class_<Companions>(module, "Companions")
      .def(nb::init<Inputs, Inputs, Inputs, std::vector<double>, bool, double, double, double>(),
           nb::arg("boundary_values"), nb::arg("source"), nb::arg("density"), nb::arg("times"),
           nb::arg("balance"), nb::arg("fixed_precision"), nb::arg("source_precision"),
           nb::arg("density_precision"));
  using Optional = const std::optional<Input>&;
  nb::class_<FrameProjector>(module, "Projector")
      .def(nb::init<const Geometry&, const Correction&, double, Optional, Optional, bool>(),
           nb::arg("geometry"), nb::arg("correction"), nb::arg("tolerance"),
           nb::arg("density").none(), nb::arg("weight").none(), nb::arg("takes_source"),
           nb::keep_alive<1, 2>(), Turn())
      .def("unreached", &FrameProjector::unreached)
      .def("factors", &FrameProjector::factors, Turn())
      .def("project", &FrameProjector::project, Turn())
      .def("project_and_report", &FrameProjector::project_and_report, Turn())
      .def("adjoint", &FrameProjector::adjoint, Turn())
      .def("divergence", &FrameProjector::divergence, Turn());
}

}  // namespace divfree::python
