#include "divfree/run/project/figures.hpp"

#include <bit>
#include <cmath>
#include <map>

#include <fmt/ranges.h>

namespace divfree::project {
namespace {

using Packed = std::array<double, sizeof(FrameFigures) / sizeof(double)>;
using Records = std::vector<FrameRecord>;
using Figure = std::function<double(const FrameFigures&)>;

const FrameRecord& highest(const Records& frames, const Figure& figure) {
  return *std::ranges::max_element(frames, {},
                                   [&](const auto& one) { return figure(one.figures); });
}

double largest(const Records& frames, const Figure& figure) {
  return figure(highest(frames, figure).figures);
}

/// All frames as one long field.
double pooled(const Records& frames, Moved FrameFigures::*member) {
  Moved total;
  for (const auto& [figures, fluxes, row] : frames) {
    total = {std::hypot(total.distance, (figures.*member).distance),
             std::hypot(total.norm, (figures.*member).norm)};
  }
  return total.relative();
}

/// Sets which frame a figure comes from, and returns the words for it, if there are several.
std::string locate(Job& job, const std::string& key, const FrameRow& row) {
  job.report().set(key + ".sample", row.frame.sample);
  job.report().set(key + ".frame", row.frame.time);
  job.report().set(key + ".label", job.label(row));
  return job.label(row).empty() ? "" : " in {" + key + ".label}";
}

void report_divergence(Job& job, const Records& frames, const Names& all) {
  Report& report = job.report();
  const auto& [worst, fluxes, row] = highest(frames, [](const auto& f) { return f.before.value; });
  report.set("divergence.before", worst.before.value);
  report.set("divergence.after", largest(frames, [](const auto& f) { return f.after.value; }));
  report.set("divergence.second.scheme", all.second_scheme);
  report.set("divergence.second.before", largest(frames, &FrameFigures::second_before));
  report.set("divergence.second.after", largest(frames, &FrameFigures::second_after));
  report.line("Divergence",
              "{divergence.before} -> {divergence.after} by {scheme}, which is enforced");
  report.line("",
              "{divergence.second.before} -> {divergence.second.after} by "
              "{divergence.second.scheme}, which is not");

  const FieldSpec& spec = job.cases()[row->index].spec;
  std::vector<double> place;
  std::string letters;
  for (const int c : spec.xyz_order()) {
    place.push_back(worst.before.place.at(spec.direction(c)));
    letters += static_cast<char>('x' + spec.direction(c));
  }
  report.set("worst.divergence.place", place);
  const std::string where = locate(job, "worst.divergence", *row);
  if (worst.before.value == 0) return;
  report.line("", fmt::format("worst before at ({}) = ({{worst.divergence.place}}){}",
                              fmt::join(letters, ", "), where));
}

void report_change(Job& job, const Records& frames, const FrameRecord& worst, const Names& all) {
  Report& report = job.report();
  report.set("change", pooled(frames, &FrameFigures::change));
  report.set("worst.change.value", worst.figures.change.relative());
  const std::string where = locate(job, "worst.change", *worst.row);
  report.line("Change", frames.size() == 1
                            ? "{change:%} of the field"
                            : "{change:%} of the field; most" + where + ": {worst.change.value:%}");
  const auto& sides = all.sides[worst.row->index];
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

void report_errors(Report& report, const Records& frames) {
  const auto lacking =
      std::ranges::count(frames, 0, [](const auto& one) { return one.figures.has_reference; });
  if (lacking > 0) {
    report.note(fmt::format(
        "frames whose reference has NaN or infinite values are left out of the error: {} of {}",
        lacking, frames.size()));
  }
  if (lacking == std::ssize(frames)) return;
  const double before = pooled(frames, &FrameFigures::error_before);
  const double after = pooled(frames, &FrameFigures::error_after);
  const double moved = pooled(frames, &FrameFigures::reference_moved);
  report.set("error.before", before);
  report.set("error.after", after);
  report.set("error.reference_moved", moved);
  report.line("Error",
              "{error.before:%} -> {error.after:%} against the reference, which the same "
              "projection moves by {error.reference_moved:%}");
  if (after > before + moved + 1e-9) {
    report.note(
        "the correction made the error larger, because the fixed values differ from the "
        "reference's. Give better ones with --boundary-values, or open those sides");
  } else if (after > before * (1 + 1e-6)) {
    report.note(
        "the correction made the error larger, because the reference does not obey this "
        "constraint. Check the sides, the end points, the spacing and the scheme");
  }
}

void report_table(Report& report, const Records& frames, const Names& all, bool with_reference) {
  const auto column = [&](const std::string& key, const Figure& figure) {
    std::vector<double> values(frames.size());
    std::ranges::transform(frames, values.begin(), figure, &FrameRecord::figures);
    report.set("frames." + key, values);
  };
  column("divergence_before", [](const auto& f) { return f.before.value; });
  column("divergence_after", [](const auto& f) { return f.after.value; });
  column("change", [](const auto& f) { return f.change.relative(); });
  if (with_reference) {
    column("error_before",
           [](const auto& f) { return f.has_reference > 0 ? f.error_before.relative() : NAN; });
    column("error_after",
           [](const auto& f) { return f.has_reference > 0 ? f.error_after.relative() : NAN; });
  }
  std::map<std::string, std::vector<double>> fluxes;
  for (std::size_t k = 0; k < frames.size(); ++k) {
    const auto& sides = all.sides[frames[k].row->index];
    for (std::size_t s = 0; s < frames[k].fluxes.size() / 2; ++s) {
      fluxes.try_emplace(sides[s], frames.size(), std::nan("")).first->second[k] =
          frames[k].fluxes[2 * s + 1];
    }
  }
  for (const auto& [side, values] : fluxes)
    report.set("frames.flux_after." + Report::level(side), values);
}

void report_work(Report& report, const Records& frames, const Names& all) {
  report.set("solver", all.solver);
  report.set("passes", static_cast<Index>(largest(frames, &FrameFigures::passes)));
  report.set("iterations", static_cast<Index>(largest(frames, &FrameFigures::iterations)));
  report.line("Solver", all.solver == "direct"
                            ? "{solver}; passes: {passes}"
                            : "{solver}; passes: {passes}, iterations: {iterations}");
}

}  // namespace

std::vector<double> pack(const FrameRecord& record) {
  const auto packed = std::bit_cast<Packed>(record.figures);
  std::vector<double> flat(packed.begin(), packed.end());
  flat.insert(flat.end(), record.fluxes.begin(), record.fluxes.end());
  return flat;
}

void Names::share(const Comm& world) {
  const auto teller =
      static_cast<int>(-world.max(solver.empty() ? 1 - world.size() : -world.rank()));
  world.broadcast(solver, teller);
  world.broadcast(second_scheme, teller);
}

double report_figures(Job& job, const std::vector<FrameRow>& rows, const Names& names,
                      const ProjectOptions& options) {
  Report& report = job.report();
  Records frames;
  std::vector<FrameRow> projected;
  std::vector<std::string> skipped;
  for (const FrameRow& row : rows) {
    if (row.figures.empty()) {
      skipped.push_back(job.label(row));
      continue;
    }
    Packed packed{};
    std::copy_n(row.figures.begin(), packed.size(), packed.begin());
    frames.push_back({std::bit_cast<FrameFigures>(packed),
                      {row.figures.begin() + packed.size(), row.figures.end()},
                      &row});
    projected.push_back({row.index, row.frame, {}});
  }
  job.report_frames(projected);
  if (frames.empty()) {
    refuse(
        "every frame has NaN or infinite values, so none is left to project. Run without "
        "--skip-bad-frames to see where the first one is");
  }
  const FrameRecord& worst = highest(frames, [](const auto& f) { return f.change.relative(); });
  report_divergence(job, frames, names);
  report_change(job, frames, worst, names);
  report_fixed_values(report, frames);
  if (!options.reference.empty()) report_errors(report, frames);
  report_work(report, frames, names);
  report_table(report, frames, names, !options.reference.empty());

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
        names.second_scheme));
  }
  if (worst.figures.change.relative() > 0.25) {
    report.note(
        "the change is large. Unless the input is that far off, check the axes, the spacing, "
        "the sides, and whether it is still normalised");
  }
  return worst.figures.change.relative();
}

}  // namespace divfree::project
