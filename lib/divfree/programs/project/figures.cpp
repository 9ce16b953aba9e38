#include "divfree/programs/project/figures.hpp"

#include <cmath>
#include <map>

#include <fmt/ranges.h>

#include "divfree/programs/project/task.hpp"
#include "divfree/programs/reach_report.hpp"

namespace divfree::project {
namespace {

struct Record : FrameRecord {
  FrameId id;
};
using Records = std::vector<Record>;
using Figure = std::function<double(const FrameFigures&)>;

const Record& highest(const Records& frames, const Figure& figure) {
  return *std::ranges::max_element(frames, {},
                                   [&](const auto& input) { return figure(input.figures); });
}

double largest(const Records& frames, const Figure& figure) {
  return figure(highest(frames, figure).figures);
}

/// Adds a frame to a total, as if all frames were one long field.
void pool(FieldDifference& total, const FieldDifference& frame) {
  for (const auto part :
       {&FieldDifference::values, &FieldDifference::gradients, &FieldDifference::shear}) {
    total.*part = {std::hypot((total.*part).distance, (frame.*part).distance),
                   std::hypot((total.*part).norm, (frame.*part).norm)};
  }
  if (frame.largest.value > total.largest.value) total.largest = frame.largest;
}

bool has_walls(const Records& frames) { return largest(frames, &FrameFigures::has_walls) > 0; }

/// Sets which frame a figure comes from, and returns the words for it, if there are several.
std::string locate(Job& job, const std::string& key, const FrameId& row) {
  job.report().set(key + ".sample", row.frame.sample);
  job.report().set(key + ".frame", row.frame.time);
  job.report().set(key + ".label", job.label(row));
  return job.label(row).empty() ? "" : " in {" + key + ".label}";
}

/// Sets a figure's place and frame, and returns the words for them.
std::string locate(Job& job, const std::string& key, const FrameId& row, const Point& place) {
  const FieldSpec& spec = job.inputs()[row.input_index].spec;
  job.report().set(key + ".place", spec.geometry.coordinates(place));
  return fmt::format("({}) = ({{{}.place}}){}", fmt::join(spec.geometry.letters(), ", "), key,
                     locate(job, key, row));
}

void report_divergence(Job& job, const Records& frames) {
  Report& report = job.report();
  const Record& record = highest(frames, [](const auto& f) { return f.before.value; });
  const FrameFigures& worst = record.figures;
  report.set("divergence.before", worst.before.value);
  report.set("divergence.after", largest(frames, [](const auto& f) { return f.after.value; }));
  report.set("divergence.second.scheme", frames.back().second_scheme);
  report.set("divergence.second.before", largest(frames, &FrameFigures::second_before));
  report.set("divergence.second.after", largest(frames, &FrameFigures::second_after));
  report.line("Divergence",
              "{divergence.before} -> {divergence.after} by {scheme}, which is enforced");
  report.line("",
              "{divergence.second.before} -> {divergence.second.after} by "
              "{divergence.second.scheme}, which is not");

  const std::string where = locate(job, "worst.divergence", record.id, worst.before.place);
  if (worst.before.value > 0) report.line("", "worst before at " + where);
}

void report_local_change(Job& job, const Records& frames, const FieldDifference& total) {
  Report& report = job.report();
  const Record& record = highest(frames, [](const auto& f) { return f.change.largest.value; });
  const FrameFigures& worst = record.figures;
  const Peak& peak = worst.change.largest;
  report.set("largest_change", peak.value);
  const double typical = worst.change.typical > 0 ? worst.change.typical : peak.value;
  report.set("worst.largest_change.relative", Distance{peak.value, typical}.relative());
  const std::string where = locate(job, "worst.largest_change", record.id, peak.place);
  report.set("gradient_change", total.gradients.relative());
  if (has_walls(frames)) report.set("shear_change", total.shear.relative());
  if (peak.value == 0) return;
  report.line("", has_walls(frames)
                      ? "{gradient_change:%} of its gradients, {shear_change:%} of its wall shear"
                      : "{gradient_change:%} of its gradients");
  report.line("",
              "at most {largest_change} in a value, or {worst.largest_change.relative:%} of a "
              "typical one, at " +
                  where);
}

void report_change(Job& job, const Records& frames, const Record& worst) {
  Report& report = job.report();
  FieldDifference total;
  for (const Record& frame : frames) pool(total, frame.figures.change);
  report.set("change", total.values.relative());
  report.set("worst.change.value", worst.figures.change.values.relative());
  const std::string where = locate(job, "worst.change", worst.id);
  report.line("Change", frames.size() == 1
                            ? "{change:%} of the field"
                            : "{change:%} of the field; most" + where + ": {worst.change.value:%}");
  report_local_change(job, frames, total);
  const auto& sides = worst.sides;
  std::string label = "Outflow";
  for (std::size_t s = 0; s < worst.fluxes.size() / 2; ++s) {
    const std::string key = "flux." + Report::level(sides[s]);
    report.set(key + ".before", worst.fluxes[2 * s]);
    report.set(key + ".after", worst.fluxes[2 * s + 1]);
    report.line(label,
                fmt::format("{0}: {{{1}.before}} -> {{{1}.after}}{2}", Report::level(sides[s]), key,
                            s == 0 && frames.size() > 1 ? where : ""));
    label.clear();
  }
}

void report_fixed_values(Report& report, const Records& frames) {
  const double adjustment = largest(frames, [](const auto& f) { return f.fixed.adjustment; });
  report.set("fixed.imbalance", highest(frames, [](const auto& f) {
                                  return std::abs(f.fixed.imbalance);
                                }).figures.fixed.imbalance);
  report.set("fixed.adjustment", adjustment);
  const double source_adjustment =
      largest(frames, [](const auto& f) { return f.fixed.source_adjustment; });
  report.set("source.adjustment", source_adjustment);
  if (source_adjustment > 0) {
    report.line("Source",
                "changed by up to {source.adjustment}, to remove what no field can match; the "
                "largest imbalance was {fixed.imbalance}");
  }
  if (adjustment == 0) return;
  report.line("Fixed",
              "values changed by up to {fixed.adjustment}, to remove a net outflow of "
              "{fixed.imbalance} and any checkerboard that no interior field can match");
}

/// Says why an error grew, as far as the figures tell.
void explain_errors(Report& report, const FrameErrors& total, bool has_fixed_side) {
  const double before = total.before.values.relative();
  const double after = total.after.values.relative();
  if (after > before + total.reference_moved.values.relative() + 1e-9) {
    report.note(has_fixed_side
                    ? "the correction made the error larger. If the fixed values differ from the "
                      "reference's, give better ones with --boundary-values, or open those sides"
                    : "the correction made the error larger, because its norm trusts some values "
                      "less than others. Check the sides, and any --weight or --density");
  } else if (after > before * (1 + 1e-6)) {
    report.note(
        "the correction made the error larger, because the reference does not obey this "
        "constraint. Check the sides, the end points, the spacing and the scheme");
  }
  for (const auto& [name, part] : {std::pair("gradients", &FieldDifference::gradients),
                                   std::pair("wall shear", &FieldDifference::shear)}) {
    if ((total.after.*part).relative() <= 2 * (total.before.*part).relative() + 1e-9) continue;
    report.note(fmt::format(
        "the correction more than doubled the error of {}. Check the sides and any fixed values "
        "before taking derivatives of the result",
        name));
  }
}

void report_errors(Report& report, const Records& frames, bool has_fixed_side) {
  const auto lacking =
      std::ranges::count_if(frames, [](const auto& input) { return !input.errors; });
  if (lacking > 0) {
    report.note(fmt::format(
        "frames whose reference has NaN or infinite values are left out of the error: {} of {}",
        lacking, frames.size()));
  }
  if (lacking == std::ssize(frames)) return;
  FrameErrors total;
  for (const auto& [key, context] :
       {std::pair("before", &FrameErrors::before), std::pair("after", &FrameErrors::after),
        std::pair("reference_moved", &FrameErrors::reference_moved)}) {
    FieldDifference& sum = total.*context;
    for (const Record& frame : frames) {
      if (frame.errors) pool(sum, *frame.errors.*context);
    }
    report.set(fmt::format("error.{}", key), sum.values.relative());
    report.set(fmt::format("error.gradient.{}", key), sum.gradients.relative());
    if (has_walls(frames)) report.set(fmt::format("error.shear.{}", key), sum.shear.relative());
    report.set(fmt::format("error.largest.{}", key), sum.largest.value);
  }
  report.line("Error",
              "{error.before:%} -> {error.after:%} against the reference, which the same "
              "projection moves by {error.reference_moved:%}");
  report.line("", "{error.gradient.before:%} -> {error.gradient.after:%} in gradients");
  if (has_walls(frames))
    report.line("", "{error.shear.before:%} -> {error.shear.after:%} in wall shear");
  report.line("", "{error.largest.before} -> {error.largest.after} at most in a value");
  explain_errors(report, total, has_fixed_side);
}

void report_table(Report& report, const Records& frames, bool with_reference) {
  const auto column = [&](const std::string& key, const Figure& figure) {
    std::vector<double> values(frames.size());
    std::ranges::transform(frames, values.begin(), figure, &FrameRecord::figures);
    report.set("frames." + key, values);
  };
  column("divergence_before", [](const auto& f) { return f.before.value; });
  column("divergence_after", [](const auto& f) { return f.after.value; });
  column("change", [](const auto& f) { return f.change.values.relative(); });
  column("largest_change", [](const auto& f) { return f.change.largest.value; });
  column("gradient_change", [](const auto& f) { return f.change.gradients.relative(); });
  if (has_walls(frames))
    column("shear_change", [](const auto& f) { return f.change.shear.relative(); });
  const auto error_column = [&](const std::string& key, FieldDifference FrameErrors::*context) {
    std::vector<double> values;
    for (const Record& frame : frames)
      values.push_back(frame.errors ? (*frame.errors.*context).values.relative() : NAN);
    report.set("frames." + key, values);
  };
  if (with_reference) {
    error_column("error_before", &FrameErrors::before);
    error_column("error_after", &FrameErrors::after);
  }
  std::map<std::string, std::vector<double>> fluxes;
  for (std::size_t k = 0; k < frames.size(); ++k) {
    const auto& sides = frames[k].sides;
    for (std::size_t s = 0; s < frames[k].fluxes.size() / 2; ++s) {
      fluxes.try_emplace(sides[s], frames.size(), std::nan("")).first->second[k] =
          frames[k].fluxes[2 * s + 1];
    }
  }
  for (const auto& [side, values] : fluxes)
    report.set("frames.flux_after." + Report::level(side), values);
}

void report_work(Report& report, const Records& frames) {
  report.set("solver", frames.back().solver);
  report.set("passes", static_cast<Index>(largest(frames, &FrameFigures::passes)));
  report.set("iterations", static_cast<Index>(largest(frames, &FrameFigures::iterations)));
  report.line("Solver", frames.back().solver == "direct"
                            ? "{solver}; passes: {passes}"
                            : "{solver}; passes: {passes}, iterations: {iterations}");
}

}  // namespace

double report_figures(Job& job, DoneAndSkipped<FrameRecord> rows, const ProjectOptions& options) {
  Report& report = job.report();
  job.report_frames(rows.done);
  Records frames;
  for (FrameRow<FrameRecord>& row : rows.done) frames.push_back({std::move(row.figures), row});
  std::vector<std::string> skipped;
  for (const FrameId& id : rows.skipped) skipped.push_back(job.label(id));
  if (frames.empty()) {
    refuse(
        "every frame has NaN or infinite values, so none is left to project. Run without "
        "--skip-bad-frames to see where the first one is");
  }
  const Record& worst = highest(frames, [](const auto& f) { return f.change.values.relative(); });
  report_divergence(job, frames);
  std::vector<Reach> reaches;
  for (const Record& frame : frames) reaches.push_back(frame.figures.reach);
  report_reach(report, reaches);
  report_change(job, frames, worst);
  report_fixed_values(report, frames);
  if (!options.reference.empty())
    report_errors(report, frames, has_fixed_side(job.inputs()[0].spec));
  report_work(report, frames);
  report_table(report, frames, !options.reference.empty());

  report.set("skipped", skipped);
  if (!skipped.empty()) {
    report.note(fmt::format(
        "frames with NaN or infinite values are left as they were: {} in all, the first at {}",
        skipped.size(), skipped[0]));
  }
  if (largest(frames, &FrameFigures::second_after) > 0.1) {
    report.note(fmt::format(
        "{} still sees a large divergence: the field has a pattern on the scale of the grid that "
        "the enforced scheme cannot see",
        frames.back().second_scheme));
  }
  if (worst.figures.change.values.relative() > 0.25) {
    report.note(
        "the change is large. Unless the input is that far off, check the axes, the spacing, "
        "the sides, and whether it is still normalised");
  }
  return worst.figures.change.values.relative();
}

}  // namespace divfree::project
