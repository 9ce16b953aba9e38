#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "array_transfer.hpp"
#include "divfree/arrays/flat_layout.hpp"
#include "divfree/check/reconstruction_meter.hpp"
#include "divfree/check/split_meter.hpp"
#include "divfree/geometry/related_geometry.hpp"
#include "divfree/geometry/true_sides.hpp"
#include "divfree/operators/choose_scheme.hpp"
#include "factors.hpp"
#include "geometry.hpp"
#include "report_data.hpp"

namespace divfree::python {
namespace {

using Text = std::optional<std::string>;
/// Keywords of a geometry that take the place of the user's.
using Keywords = std::map<std::string, Text>;

/// The settings of a vector field that bear on its potentials.
struct PotentialSettings {
  PotentialSettings(const std::map<std::string, std::string>& given, bool has_obstacles) {
    for (const auto& [keyword, text] : given) {
      if (keyword == "scheme") asked.scheme = parse_scheme(text);
      if (keyword == "location") asked.location = parse_location(text);
      if (keyword == "faces") asked.faces = parse_stored_faces(text);
      if (keyword == "ends") asked.ends = parse_ends(text);
      if (keyword == "surface") asked.surface = parse_surface(text);
    }
    if (has_obstacles) asked.mask = Threshold();
  }

  /// The keywords by which a potential of this kind is read, or without a kind the field to split.
  [[nodiscard]] Keywords keywords(std::optional<PotentialKind> kind) const {
    GeometrySpec spec = asked;
    kind ? adapt_to_potential(spec, *kind) : use_exact_curl(spec);
    const auto text = [](const auto& setting) { return setting ? Text(name(*setting)) : Text(); };
    return {{"scheme", text(spec.scheme)},
            {"location", text(spec.location)},
            {"faces", spec.faces ? Text(text_of(*spec.faces)) : Text()},
            {"ends", text(spec.ends)},
            {"surface", text(spec.surface)}};
  }

  GeometrySpec asked;
};

/// Rebuilds the field of every frame of a potential.
class FrameReconstruction {
public:
  FrameReconstruction(const Geometry& potential, PotentialKind kind,
                      const PotentialSettings& settings)
      : state_(new State(potential, kind,
                         rebuilt_geometry(potential.resolved(), kind, settings.asked))) {}

  [[nodiscard]] std::size_t potential_components() const {
    return state_->reconstruction.potential_shapes().size();
  }
  [[nodiscard]] std::vector<Shape> field_shapes() const { return field().component_shapes(); }
  /// Whether only a report could show that the field disobeys a side.
  [[nodiscard]] bool may_cross_sides() const {
    return state_->reconstruction.kind() != PotentialKind::vorticity &&
           std::ranges::any_of(kinds_of_true_sides(field()), is_closed);
  }

  [[nodiscard]] std::optional<std::vector<TermFactors>> factors() const {
    return term_factors(state_->reconstruction.map());
  }

  /// Rebuilds the fields for a layer, which passes on values that are not finite.
  void apply(const Inputs& potential, const Outputs& u) const {
    for_each_frame(potential.at(0), [&](Frame frame) {
      state_->field_arrays.write(state_->reconstruction(read_potential(potential, frame)), frame,
                                 u);
    });
  }

  void transposed(const Inputs& gradient, const Outputs& result) const {
    for_each_frame(gradient.at(0), [&](Frame frame) {
      const Field given = state_->field_arrays.read(gradient, frame, field_shapes(), true);
      state_->potential_arrays.write(state_->reconstruction.transposed(given), frame, result, {},
                                     true);
    });
  }

  /// Checks the values as reconstruct_curl does, and measures the fields if it `reports`.
  ReportData rebuild(const Inputs& potential, const Outputs& u, bool reports) const {
    Reconstruction& reconstruction = state_->reconstruction;
    std::optional<ReconstructionMeter> meter;
    if (reports) {
      require_frames_to_report(potential.at(0));
      meter.emplace(reconstruction);
    }
    std::vector<ReconstructionFigures> frames;
    for_each_frame(potential.at(0), [&](Frame frame) {
      Field given = read_potential(potential, frame);
      for_each_value(given, [&](Index number, double value) {
        if (!std::isfinite(value) && reconstruction.uses(number))
          refuse("`potential` is not finite where values count. Repair it");
      });
      const Field kept = reports ? copy_of(given) : Field();
      Field result = reconstruction(std::move(given));
      if (frame.sample == 0 && frame.time == 0)
        require_field_in_each_region(reconstruction, result);
      state_->field_arrays.write(result, frame, u);
      if (reports) frames.push_back(meter->measure(kept, std::move(result)));
    });
    if (!reports) return {};

    const ReconstructionSummary summary = summarise(frames, reconstruction.kind());
    ReportData report{.notes = summary.notes};
    report.add(summary.figures);
    report.set({"scheme"}, scheme_name(field().scheme));
    for (const auto& [side, outflow] : summary.largest.outflows)
      report.set({"flux", side}, outflow);
    return report;
  }

private:
  struct State {
    State(const Geometry& potential, PotentialKind kind, const ResolvedGeometry& field)
        : reconstruction(potential, kind, field),
          potential_arrays(potential),
          field_arrays(reconstruction.field_geometry()) {}

    Reconstruction reconstruction;
    ArrayTransfer potential_arrays, field_arrays;
  };

  [[nodiscard]] const ResolvedGeometry& field() const {
    return state_->reconstruction.field_geometry().resolved();
  }
  [[nodiscard]] Field read_potential(const Inputs& potential, Frame frame) const {
    return state_->potential_arrays.read(potential, frame,
                                         state_->reconstruction.potential_shapes());
  }

  Embedded<State> state_;
};

/// The shapes of the components of a part, of those of its potential, and of φ.
std::map<std::string, std::vector<Shape>> shapes_of_parts(const Geometry& geometry) {
  const ResolvedGeometry parts = parts_geometry(geometry.resolved());
  const PotentialArrays potential = potential_arrays(parts);
  return {{"part", parts.component_shapes()},
          {"potential", std::vector(potential.components, potential.shape)},
          {"phi", {parts.scalar_shape()}}};
}

/// Splits every frame. `results` has the arrays of each member of Python's Parts, by its name. The
/// report has only the largest misfit of the stream function, unless it `reports`.
ReportData decompose(const Geometry& geometry, const Inputs& u,
                     const std::map<std::string, Outputs>& results, bool reports) {
  if (reports) require_frames_to_report(u.at(0));
  const ResolvedGeometry& resolved = geometry.resolved();
  HelmholtzSplit split(geometry);
  const SplitMeter meter(split);
  meter.require_reach();
  const ArrayTransfer field_arrays(geometry);
  const ArrayTransfer part_arrays(split.parts_geometry());
  std::vector<SplitFigures> frames;
  double misfit = 0;
  for_each_frame(u.at(0), [&](Frame frame) {
    const HelmholtzParts parts = split(field_arrays.read(u, frame, resolved.component_shapes()));
    for (const auto& [name, part] :
         {std::pair("solenoidal", &parts.solenoidal),
          std::pair("irrotational", &parts.irrotational), std::pair("harmonic", &parts.harmonic),
          std::pair("potential", &parts.potential), std::pair("phi", &parts.phi),
          std::pair("streamfunction", &parts.stream_function)}) {
      if (!part->empty()) part_arrays.write(*part, frame, results.at(name));
    }
    // A component across a 2-D problem is in no balance, and so is left in the remainder.
    if (std::ssize(u) > resolved.dimension) {
      const Field given = field_arrays.read({u.back()}, frame, {resolved.scalar_shape()});
      write(split.on_points_of_parts(given)[0], frame, results.at("harmonic").back());
    }
    misfit = std::max(misfit, parts.stream_function_misfit);
    if (reports) frames.push_back(meter.measure(parts));
  });
  ReportData report;
  if (resolved.dimension == 2) report.set({"streamfunction", "misfit"}, misfit);
  if (!reports) return report;

  const SplitSummary summary = summarise(frames);
  report.add(summary.figures);
  report.set({"scheme"}, scheme_name(resolved.scheme));
  report.add_notes(advice_on_split(resolved));
  report.add_notes(summary.notes);
  return report;
}

}  // namespace

void bind_potentials(nb::module_& module) {
  nb::enum_<PotentialKind>(module, "PotentialKind")
      .value("curl", PotentialKind::curl)
      .value("gradient", PotentialKind::gradient)
      .value("vorticity", PotentialKind::vorticity);
  module.def("potential_kind", potential_kind);
  nb::class_<PotentialSettings>(module, "PotentialSettings")
      .def(nb::init<const std::map<std::string, std::string>&, bool>())
      .def("keywords", &PotentialSettings::keywords, nb::arg("kind").none());
  nb::class_<FrameReconstruction>(module, "Reconstruction")
      .def(nb::init<const Geometry&, PotentialKind, const PotentialSettings&>(),
           nb::keep_alive<1, 2>(), Turn())
      .def("potential_components", &FrameReconstruction::potential_components)
      .def("field_shapes", &FrameReconstruction::field_shapes)
      .def("may_cross_sides", &FrameReconstruction::may_cross_sides)
      .def("factors", &FrameReconstruction::factors)
      .def("apply", &FrameReconstruction::apply, Turn())
      .def("transposed", &FrameReconstruction::transposed, Turn())
      .def("rebuild", &FrameReconstruction::rebuild, Turn());
  module.def("shapes_of_parts", shapes_of_parts, Turn());
  module.def("decompose", decompose, Turn());
}

}  // namespace divfree::python
