#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "divfree/base/stopwatch.hpp"
#include "divfree/check/split_meter.hpp"
#include "divfree/enforce/helmholtz/potential_geometry.hpp"
#include "divfree/programs/figures_report.hpp"
#include "divfree/programs/potentials.hpp"
#include "divfree/programs/potentials/results.hpp"
#include "divfree/programs/reach_report.hpp"

namespace divfree {
namespace {

constexpr std::array<const char*, 3> part_names{"solenoidal", "irrotational", "harmonic"};

/// The members of HelmholtzParts, in the order in which `plan_results` gives them datasets.
constexpr std::array written_parts{&HelmholtzParts::solenoidal, &HelmholtzParts::irrotational,
                                   &HelmholtzParts::harmonic,   &HelmholtzParts::potential,
                                   &HelmholtzParts::phi,        &HelmholtzParts::stream_function,
                                   &HelmholtzParts::chi};

std::vector<ResultField> plan_results(InputField& input, const ResolvedGeometry& parts,
                                      const std::filesystem::path& group) {
  const PotentialArrays potential = potential_arrays(parts);
  const bool is_planar = parts.dimension == 2;
  std::vector<ResultField> results;
  for (const char* name : part_names)
    results.push_back(potentials::new_field(input, group / name, parts.component_shapes()));
  results.push_back(potentials::new_field(input, group / (is_planar ? "psi" : "A"),
                                          std::vector(potential.components, potential.shape),
                                          potential.columns));
  results.push_back(potentials::new_field(input, group / "phi", {parts.scalar_shape()}));
  if (is_planar) {
    results.push_back(potentials::new_field(input, group / "streamfunction", {potential.shape},
                                            potential.columns));
  }
  if (parts.metric().is_sphere())
    results.push_back(potentials::new_field(input, group / "chi", {parts.scalar_shape()}));
  return results;
}

/// A split holds no values, but the record of a projection may name sides that do. They become
/// their nearest kinds. Those that the user names stay, to be refused.
void release_recorded_sides(GeometrySpec& spec, const SideKinds& named_by_user) {
  SideKinds kinds = *spec.bc;
  for (auto& [side, kind] : kinds) {
    if (named_by_user.contains(side)) continue;
    if (kind == Side::noslip) kind = Side::wall;
    if (kind == Side::fixed) kind = Side::open;
  }
  spec.bc = kinds;
}

class SplitFrames final : public FrameProcessor<SplitFigures> {
public:
  explicit SplitFrames(Index vtk_stride) : vtk_stride_(vtk_stride) {}

  void prepare(const FrameContext& context) override {
    meter_.reset();
    split_.emplace(context.geometry);
    meter_.emplace(*split_);
    view_ = split_->constraint().point_view();
    potentials::export_on(context, split_->parts_geometry(), vtk_stride_);
    split_->release_mesh();
  }

  SplitFigures process(const FrameContext& context, Frame frame) override {
    meter_->require_reach();
    Stopwatch clock;
    potentials::require_finite(context, frame, [&](Index value) { return split_->uses(value); });
    HelmholtzParts parts = (*split_)(context.field[frame]);
    context.seconds.solve += clock.lap();
    const SplitFigures figures = meter_->measure(parts);
    context.seconds.check += clock.lap();

    context.export_frame(frame, export_arrays(parts));
    for (std::size_t k = 0; k < context.writers.size(); ++k)
      context.writers[k][frame] = std::move(parts.*written_parts.at(k));
    return figures;
  }

private:
  [[nodiscard]] std::vector<ExportArray> export_arrays(const HelmholtzParts& parts) const {
    const auto scalar = [](const std::string& name, const Field& field) {
      return ExportArray{name, false,
                         [&field](int /*c*/, Slab& values) { values.assign(field[0]); }};
    };
    std::vector arrays{potentials::vector_array(part_names[0], *view_, parts.solenoidal),
                       potentials::vector_array(part_names[1], *view_, parts.irrotational),
                       potentials::vector_array(part_names[2], *view_, parts.harmonic),
                       potentials::vector_array("velocity", *view_, parts.whole),
                       scalar("phi", parts.phi)};
    if (parts.chi.empty()) return arrays;
    arrays.push_back(scalar("chi", parts.chi));
    // Beside values on faces, the stream function is on the corners, which the export lacks.
    if (parts.stream_function[0].shape() == parts.chi[0].shape())
      arrays.push_back(scalar("streamfunction", parts.stream_function));
    return arrays;
  }

  Index vtk_stride_;
  std::optional<HelmholtzSplit> split_;
  std::optional<SplitMeter> meter_;
  std::shared_ptr<const PointView> view_;
};

void report_splits(Job& job, std::vector<FrameRow<SplitFigures>> rows) {
  Report& report = job.report();
  job.report_frames(rows);
  const bool has_several = rows.size() > 1;
  const SplitSummary summary = summarise(figures_of(std::move(rows)));
  set_figures(report, summary.figures);
  report.line("Energy",
              has_several ? "{energy.total}, as a mean over the frames" : "{energy.total}");
  for (const char* name : part_names)
    report.line("", fmt::format("{0} {{energy.{0}}} ({{share.{0}:%}})", name));
  if (summary.has_stream_function)
    report.line("Stream", "function: misses {streamfunction.misfit:%} of the divergence-free part");
  add_notes(report, summary.notes);
  report_reach(report, {&summary.reach, 1});
}

}  // namespace

ExitCode decompose_files(const Comm& world, const DecomposeOptions& options, std::ostream& out) {
  CommonOptions common = options.common;
  common.read.lacks_density = false;
  common.read.adapt_geometry = [named = *common.read.geometry.bc](GeometrySpec& spec) {
    release_recorded_sides(spec, named);
    use_exact_curl(spec);
  };
  Job job(world, common, {.name = "decompose_field"}, out);
  OutputPlan plan{.vtk_arrays = {"velocity", part_names[0], part_names[1], part_names[2], "phi"}};
  job.describe([&](InputField& input) {
    FieldSpec& spec = input.spec;
    choose_scheme(spec);
    const ResolvedGeometry parts = parts_geometry(spec.geometry);
    plan.fields.push_back(plan_results(input, parts, options.name));
    if (plan.fields.size() == 1) {
      if (parts.metric().is_sphere())
        plan.vtk_arrays.insert(plan.vtk_arrays.end(), {"chi", "streamfunction"});
      potentials::record_vectors(plan, spec, parts,
                                 std::span(plan.fields[0]).first(part_names.size()));
      potentials::record_potentials(plan, spec, parts,
                                    std::span(plan.fields[0]).subspan(part_names.size()));
    }
    for (const std::string& advice : advice_on_split(spec.geometry)) spec.advice.push_back(advice);
  });
  plan.record["scheme"] = scheme_name(job.inputs()[0].spec.geometry.scheme);
  job.report().set("scheme", plan.record["scheme"]);
  const auto needs = [&](std::size_t k) {
    // In 3-D, the three parts and A have three components each, and φ has one.
    return MemoryNeeds{.values_per_frame = 4 * 3 + 1,
                       .working_values = split_values_per_point(job.inputs()[k].spec.geometry),
                       .builds_axis_operators = true};
  };
  if (!job.start(plan, needs)) return ExitCode::done;
  SplitFrames processor(common.vtk_stride);
  report_splits(job, job.run(processor));
  return job.finish(ExitCode::done);
}

}  // namespace divfree
