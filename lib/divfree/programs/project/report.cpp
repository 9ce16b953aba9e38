#include "divfree/programs/project/report.hpp"

#include <string>
#include <utility>
#include <vector>

#include <fmt/ranges.h>

#include "divfree/programs/figures_report.hpp"
#include "divfree/programs/reach_report.hpp"

namespace divfree::project {
namespace {

/// The frames that were projected, with their figures in the same order.
struct Outcome {
  std::vector<FrameId> frames;
  std::vector<ProjectionFigures> figures;
  ProjectionSummary summary;
};

/// Sets which frame a figure comes from. Returns the words for that, if there are several frames.
std::string name_frame(Job& job, const std::string& key, const FrameId& id) {
  job.report().set(key + ".sample", id.frame.sample);
  job.report().set(key + ".frame", id.frame.time);
  job.report().set(key + ".label", job.label(id));
  return job.label(id).empty() ? "" : " in {" + key + ".label}";
}

/// Sets a figure's place and frame, and returns the words for them.
std::string name_place(Job& job, const std::string& key, const FrameId& id, const Point& place) {
  const ResolvedGeometry& geometry = job.inputs()[id.input_index].spec.geometry;
  job.report().set(key + ".place", geometry.coordinates(place));
  return fmt::format("({}) = ({{{}.place}}){}", fmt::join(geometry.letters(), ", "), key,
                     name_frame(job, key, id));
}

void report_divergence(Job& job, const Outcome& outcome) {
  Report& report = job.report();
  report.line("Divergence",
              "{divergence.before} -> {divergence.after} by {scheme}, which is enforced");
  report.line("",
              "{divergence.second.before} -> {divergence.second.after} by "
              "{divergence.second.scheme}, which is not");
  const std::size_t worst = outcome.summary.worst_divergence;
  const Peak& peak = outcome.figures[worst].divergence_before;
  const std::string where = name_place(job, "worst.divergence", outcome.frames[worst], peak.place);
  if (peak.value > 0) report.line("", "worst before at " + where);
}

void report_local_change(Job& job, const Outcome& outcome) {
  const std::size_t worst = outcome.summary.worst_value;
  const Peak& peak = outcome.figures[worst].change.largest;
  const std::string where =
      name_place(job, "worst.largest_change", outcome.frames[worst], peak.place);
  if (peak.value == 0) return;
  Report& report = job.report();
  report.line("", outcome.summary.has_walls
                      ? "{gradient_change:%} of its gradients, {shear_change:%} of its wall shear"
                      : "{gradient_change:%} of its gradients");
  report.line("",
              "at most {largest_change} in a value, or {worst.largest_change.relative:%} of a "
              "typical one, at " +
                  where);
}

/// The outflows that are printed are those of the frame that changed most.
void report_change_and_outflows(Job& job, const Outcome& outcome) {
  Report& report = job.report();
  const std::size_t worst = outcome.summary.worst_change;
  const bool has_several = outcome.frames.size() > 1;
  const std::string in_frame = name_frame(job, "worst.change", outcome.frames[worst]);
  report.line("Change",
              has_several ? "{change:%} of the field; most" + in_frame + ": {worst.change.value:%}"
                          : "{change:%} of the field");
  report_local_change(job, outcome);

  bool is_first = true;
  for (const SideOutflow& outflow : outcome.figures[worst].outflows) {
    const std::string side = Report::level(outflow.side);
    report.set("flux." + side + ".before", outflow.before);
    report.set("flux." + side + ".after", outflow.after);
    report.line(is_first ? "Outflow" : "",
                fmt::format("{0}: {{flux.{0}.before}} -> {{flux.{0}.after}}{1}", side,
                            is_first && has_several ? in_frame : ""));
    is_first = false;
  }
  for (const auto& [side, values] : outcome.summary.outflows_after)
    report.set("frames.flux_after." + Report::level(side), values);
}

void report_adjustments(Report& report, const SolvabilityAdjustment& largest) {
  if (largest.source_adjustment > 0) {
    report.line("Source",
                "changed by up to {source.adjustment}, to remove what no field can match; the "
                "largest imbalance was {fixed.imbalance}");
  }
  if (largest.adjustment > 0) {
    report.line("Fixed",
                "values changed by up to {fixed.adjustment}, to remove a net outflow of "
                "{fixed.imbalance} and any checkerboard that no interior field can match");
  }
}

void report_errors(Report& report, const ProjectionSummary& summary) {
  if (summary.errors) {
    report.line("Error",
                "{error.before:%} -> {error.after:%} against the reference, which the same "
                "projection moves by {error.reference_moved:%}");
    report.line("", "{error.gradient.before:%} -> {error.gradient.after:%} in gradients");
    if (summary.has_walls)
      report.line("", "{error.shear.before:%} -> {error.shear.after:%} in wall shear");
    report.line("", "{error.largest.before} -> {error.largest.after} at most in a value");
  }
  add_notes(report, summary.notes_on_errors);
}

void report_skipped(Job& job, const std::vector<FrameId>& skipped) {
  std::vector<std::string> labels;
  for (const FrameId& id : skipped) labels.push_back(job.label(id));
  job.report().set("skipped", labels);
  if (labels.empty()) return;
  job.report().note(fmt::format(
      "frames with NaN or infinite values are left as they were: {} in all, the first at {}",
      labels.size(), labels[0]));
}

}  // namespace

double report_projections(Job& job, DoneAndSkipped<ProjectionFigures> rows,
                          const ProjectionCircumstances& circumstances) {
  if (rows.done.empty()) {
    refuse(
        "every frame has NaN or infinite values, so none is left to project. Run without "
        "--skip-bad-frames to see where the first one is");
  }
  Outcome outcome{.frames = {rows.done.begin(), rows.done.end()}};
  outcome.figures = figures_of(std::move(rows.done));
  outcome.summary = summarise(outcome.figures, circumstances);
  const ProjectionSummary& summary = outcome.summary;

  Report& report = job.report();
  job.report_frames(outcome.frames);
  set_figures(report, summary.figures);
  report_divergence(job, outcome);
  report_reach(report, {&summary.reach, 1});
  report_change_and_outflows(job, outcome);
  report_adjustments(report, summary.fixed);
  report_errors(report, summary);
  report.line("Solver", outcome.figures.back().solver == "direct"
                            ? "{solver}; passes: {passes}"
                            : "{solver}; passes: {passes}, iterations: {iterations}");
  report_skipped(job, rows.skipped);
  add_notes(report, summary.notes);
  return outcome.figures[summary.worst_change].change.values.relative();
}

}  // namespace divfree::project
