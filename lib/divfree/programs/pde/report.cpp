#include "divfree/programs/pde/report.hpp"

#include <cctype>
#include <string>

#include <fmt/format.h>

namespace divfree::pde {
namespace {

std::string capitalised(std::string word) {
  word[0] = static_cast<char>(std::toupper(word[0]));
  return word;
}

/// Sets an outcome's figures under `key`, and prints a line unless `label` is empty.
void report_outcome(Job& job, const std::vector<FrameId>& frames, const Outcome& outcome,
                    const std::string& key, const std::string& label) {
  Report& report = job.report();
  const std::string where = job.label(frames[outcome.worst_frame]);
  report.set("frames." + key + ".value", outcome.values);
  report.set("frames." + key + ".floor", outcome.floors);
  report.set(key + ".value", outcome.values[outcome.worst_frame]);
  report.set(key + ".floor", outcome.floors[outcome.worst_frame]);
  report.set(key + ".rms", outcome.rms);
  report.set(key + ".max", outcome.largest);
  report.set(key + ".where", where);
  report.set(key + ".verdict", std::string(name(outcome.verdict)));
  if (label.empty()) return;
  const char* pattern =
      outcome.applies ? "{{{0}.verdict}}: {{{0}.value}}{1}, floor {{{0}.floor}}; unscaled rms "
                        "{{{0}.rms}}, max {{{0}.max}}"
                      : "{{{0}.verdict}}: there are no points to compare";
  report.line(label, fmt::format(fmt::runtime(pattern), key,
                                 where.empty() ? "" : " in {" + key + ".where}"));
}

/// Plots a figure and its floor over time, for the sample that has the worst frame.
void plot(Job& job, const std::vector<FrameId>& frames, const std::vector<MeasuredFrame>& measured,
          const Outcome& outcome, const std::string& figure, const std::string& scale) {
  Curve values{.label = figure};
  Curve floors{.label = "floor"};
  for (std::size_t f = 0; f < frames.size(); ++f) {
    if (measured[f].sample != measured[outcome.worst_frame].sample) continue;
    values.x.push_back(job.inputs()[frames[f].input_index].spec.time(frames[f].frame));
    values.y.push_back(outcome.values[f]);
    floors.y.push_back(outcome.floors[f]);
  }
  floors.x = values.x;
  job.report().plot = {
      capitalised(figure) + (values.x.size() < frames.size() ? " of the worst sample" : ""),
      job.inputs()[0].spec.times_known ? "time" : "frame",
      "relative to " + scale,
      {values, floors}};
}

}  // namespace

void report_problem(Report& report, const Problem& problem) {
  report.set("components", problem.words.labels);
  for (std::size_t e = 0; e < problem.equations.size(); ++e) {
    report.say(problem.equations.size() == 1 ? "Equation" : fmt::format("Equation {}", e + 1),
               fmt::format("equations.{}", e + 1), problem.equations[e].text());
  }
  for (const auto& [name, value] : problem.words.parameters) {
    report.set("parameters." + name, value);
    report.line("Parameter", fmt::format("{0} = {{parameters.{0}:+}}{1}", name,
                                         problem.uses(name) ? "" : ", which nothing uses"));
  }
  for (const std::string& note : problem.notes()) report.note(note);
}

void report_assessment(Job& job, const Problem& problem, const std::vector<FrameId>& frames,
                       const std::vector<MeasuredFrame>& measured, const Assessment& assessment) {
  Report& report = job.report();
  job.report_frames(frames);
  report.set("amplitude", assessment.amplitudes);
  report.set("tolerance", assessment.tolerance);
  report.line("Amplitude", "{amplitude}");
  report.line("Tolerance", problem.tolerance
                               ? "{tolerance}"
                               : "{tolerance}, or a small error that its floor explains");

  const bool has_several = assessment.equations.size() > 1;
  for (std::size_t e = 0; has_several && e < assessment.equations.size(); ++e) {
    report_outcome(job, frames, assessment.equations[e], fmt::format("residuals.{}", e + 1),
                   fmt::format("Residual {}", e + 1));
  }
  if (!assessment.equations.empty()) {
    report_outcome(job, frames, assessment.residual, "residual", has_several ? "" : "Residual");
    plot(job, frames, measured, assessment.residual, "residual", "the terms");
  }
  report.set("coverage", assessment.coverage);
  if (assessment.coverage < 1) {
    report.line("Coverage",
                "{coverage:%} of a frame or more has neighbours enough for derivatives");
  }

  for (std::size_t k = 0; k < condition_names.size(); ++k) {
    if (!assessment.conditions.at(k)) continue;
    const Outcome& outcome = *assessment.conditions.at(k);
    const std::string key = condition_names.at(k);
    report_outcome(job, frames, outcome, key, capitalised(key));
    if (assessment.equations.empty() && outcome.verdict == assessment.verdict)
      plot(job, frames, measured, outcome, key, "the field's size");
  }
  report.set("trivial", assessment.is_trivial);
  for (const std::string& note : assessment.notes) report.note(note);
  report.say("Verdict", "verdict", std::string(name(assessment.verdict)));
}

}  // namespace divfree::pde
