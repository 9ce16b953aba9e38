#include <optional>
#include <utility>
#include <vector>

#include "divfree/base/stopwatch.hpp"
#include "divfree/check/reconstruction_meter.hpp"
#include "divfree/programs/figures_report.hpp"
#include "divfree/programs/potentials.hpp"
#include "divfree/programs/potentials/results.hpp"

namespace divfree {
namespace {

/// Says what to look for in the file, and how to read it.
void read_as_potential(ReadOptions& read, PotentialKind kind) {
  read.kind = kind == PotentialKind::curl ? FieldKind::potential : FieldKind::scalar;
  read.quantity = kind == PotentialKind::gradient    ? Quantity::potential
                  : kind == PotentialKind::vorticity ? Quantity::vorticity
                                                     : Quantity::stream_function;
  read.allows_line = kind == PotentialKind::gradient;
  read.adapt_geometry = [kind](GeometrySpec& spec) { adapt_to_potential(spec, kind); };
}

const char* derivation(PotentialKind kind) {
  if (kind == PotentialKind::gradient) return "-grad";
  return kind == PotentialKind::vorticity ? "from vorticity" : "curl";
}

class RebuildFrames final : public FrameProcessor<ReconstructionFigures> {
public:
  /// `fields` has the geometry of the result of each input, and must outlive this.
  RebuildFrames(PotentialKind kind, const std::vector<ResolvedGeometry>& fields, Index vtk_stride)
      : kind_(kind), fields_(fields), vtk_stride_(vtk_stride) {}

  void prepare(const FrameContext& context) override {
    meter_.reset();
    reconstruction_.emplace(context.geometry, kind_, fields_[context.input_index]);
    meter_.emplace(*reconstruction_);
    view_ = reconstruction_->open_constraint().point_view();
    potentials::export_on(context, reconstruction_->field_geometry(), vtk_stride_);
    reconstruction_->release_mesh();
    are_regions_checked_ = false;
  }

  ReconstructionFigures process(const FrameContext& context, Frame frame) override {
    Reconstruction& reconstruction = *reconstruction_;
    Stopwatch clock;
    potentials::require_finite(context, frame,
                               [&](Index value) { return reconstruction.uses(value); });
    const Field& potential = context.field[frame];
    Field u = reconstruction(copy_of(potential));
    assign(context.writers[0][frame], u);
    context.seconds.solve += clock.lap();
    if (!std::exchange(are_regions_checked_, true)) require_field_in_each_region(reconstruction, u);
    context.export_frame(frame, {potentials::vector_array("velocity", *view_, u)});

    clock.lap();
    ReconstructionFigures figures = meter_->measure(potential, std::move(u));
    context.seconds.check += clock.lap();
    return figures;
  }

private:
  PotentialKind kind_;
  const std::vector<ResolvedGeometry>& fields_;
  Index vtk_stride_;
  std::optional<Reconstruction> reconstruction_;
  std::optional<ReconstructionMeter> meter_;
  std::shared_ptr<const PointView> view_;
  bool are_regions_checked_ = false;  ///< Since the geometry or its obstacles last changed.
};

void report_fields(Job& job, std::vector<FrameRow<ReconstructionFigures>> rows,
                   PotentialKind kind) {
  Report& report = job.report();
  job.report_frames(rows);
  const bool has_several = rows.size() > 1;
  const ReconstructionSummary summary = summarise(figures_of(std::move(rows)), kind);
  set_figures(report, summary.figures);
  report.line("Divergence", "{divergence.after}");
  bool is_first = true;
  for (const auto& [name, outflow] : summary.largest.outflows) {
    const std::string side = Report::level(name);
    report.set("flux." + side, outflow);
    report.line(is_first ? "Outflow" : "",
                fmt::format("{0}: {{flux.{0}}}{1}", side,
                            is_first && has_several ? " in the first frame" : ""));
    is_first = false;
  }
  add_notes(report, summary.notes);
}

}  // namespace

ExitCode reconstruct_files(const Comm& world, ReconstructOptions options, std::ostream& out) {
  const PotentialKind kind = potential_kind(options.gradient, options.vorticity);
  read_as_potential(options.common.read, kind);
  Job job(world, options.common, {.name = "reconstruct_curl"}, out);
  std::vector<ResolvedGeometry> fields;
  OutputPlan plan{.vtk_arrays = {"velocity"}};
  job.describe([&](InputField& input) {
    FieldSpec& spec = input.spec;
    ResolvedGeometry& field =
        fields.emplace_back(rebuilt_geometry(spec.geometry, kind, spec.read.geometry));
    for (const Fact& fact : choose_scheme(field, spec.read.geometry)) spec.facts.push_back(fact);
    plan.fields.push_back({potentials::new_field(input, options.name, field.component_shapes())});
    plan.exports_on_input_points &= field.grid.location == spec.geometry.grid.location &&
                                    field.scalar_shape() == spec.geometry.scalar_shape();
    if (plan.fields.size() == 1) potentials::record_vectors(plan, spec, field, plan.fields[0]);
    spec.facts.push_back({"Writes",
                          fmt::format("{}, on {}", options.name, name(field.grid.location)),
                          derivation(kind)});
  });
  job.report().set("scheme", scheme_name(fields[0].scheme));
  const auto needs = [&](std::size_t k) {
    return MemoryNeeds{.values_per_frame = 3,  // The field has up to three components.
                       .working_values = reconstruction_values_per_point(fields[k]),
                       .builds_axis_operators = true};
  };
  if (!job.start(plan, needs)) return ExitCode::done;
  RebuildFrames processor(kind, fields, options.common.vtk_stride);
  report_fields(job, job.run(processor), kind);
  return job.finish(ExitCode::done);
}

}  // namespace divfree
