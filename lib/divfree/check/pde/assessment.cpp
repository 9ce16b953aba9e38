#include "divfree/check/pde/assessment.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "divfree/base/error.hpp"
#include "divfree/check/reach.hpp"

namespace divfree::pde {
namespace {

/// The findings of one equation or condition, with an entry for each frame of the check.
using Findings = std::vector<Finding>;

/// The judgements of all samples, put together.
struct Judgements {
  std::vector<Findings> findings;  ///< The equations come first, and then the conditions.
  std::vector<double> amplitudes;
  std::optional<std::size_t> first_trivial_frame;
};

Judgements judge_samples(const Problem& problem, const std::vector<MeasuredFrame>& frames,
                         double precision) {
  std::map<Index, std::vector<std::size_t>> frames_of_sample;
  for (std::size_t f = 0; f < frames.size(); ++f) frames_of_sample[frames[f].sample].push_back(f);
  Judgements all{.findings = std::vector(problem.equations.size() + condition_names.size(),
                                         Findings(frames.size())),
                 .amplitudes = std::vector<double>(problem.components())};
  for (const auto& [number, members] : frames_of_sample) {
    SampleFigures sample{.duration = frames[members[0]].duration};
    for (const std::size_t f : members) sample.frames.push_back(frames[f].figures);
    const SampleJudgement own = judge_sample(problem, sample, precision);
    for (std::size_t k = 0; k < all.findings.size(); ++k) {
      for (std::size_t m = 0; m < members.size(); ++m)
        all.findings[k][members[m]] = own.findings[k][m];
    }
    for (int c = 0; c < problem.components(); ++c)
      all.amplitudes[c] = std::max(all.amplitudes[c], own.amplitudes[c]);
    if (own.is_trivial && !all.first_trivial_frame) all.first_trivial_frame = members[0];
  }
  return all;
}

Outcome outcome_of(const Findings& findings) {
  const auto worst = std::ranges::max_element(findings, &Finding::is_better_than);
  Outcome outcome{.verdict = worst->applies ? worst->verdict : Verdict::cannot_judge,
                  .worst_frame = static_cast<std::size_t>(worst - findings.begin()),
                  .applies = worst->applies};
  double weight = 0;
  double squares = 0;
  for (const Finding& finding : findings) {
    outcome.values.push_back(finding.applies ? finding.measured.value : std::nan(""));
    outcome.floors.push_back(finding.applies ? finding.measured.floor : std::nan(""));
    weight += finding.weight;
    squares += finding.weight * finding.rms * finding.rms;
    outcome.largest = std::max(outcome.largest, finding.largest);
  }
  outcome.rms = std::sqrt(squares / weight);
  return outcome;
}

/// Says why a figure, which is called as in "the residual", cannot be judged, and what would help.
std::string explain(const Finding& finding, const std::string& figure,
                    std::optional<double> tolerance) {
  if (!finding.applies)
    return fmt::format("{} has no points to be measured at. Give values at some", figure);
  switch (finding.doubt) {
    case Doubt::outruns_frames:
      return "the pattern moves further between frames than its own size. Store more frames";
    case Doubt::starts_stiffly:
      return fmt::format(
          "the equation changes the first frame faster than the frames resolve. Store more frames "
          "there, or judge the rest with {}",
          Option{"frames", "5:"});
    case Doubt::jumps:
      return "the field jumps between frames, as where predictions for separate windows meet. "
             "Store more frames there if the change is physical";
    case Doubt::accumulates:
      return "the residual is within its floor, but adds up over time to over 2% of the field's "
             "variation, as a slow loss would. Store more points and frames to tell";
    case Doubt::coefficient:
      return "the residual is within its floor, but is a multiple of one term, as if a coefficient "
             "were wrong by a few percent. Store more points and frames to tell";
    case Doubt::offset:
      return "the residual is within its floor, and small only beside terms that the field's "
             "offset has swollen. Store more points, or write the equation without the offset";
    case Doubt::coverage:
      return "less than half of the points have neighbours enough for derivatives. Use finer ones";
    case Doubt::floor:
      break;
  }
  return explain_doubt(figure, finding.measured, tolerance, finding.limit);
}

/// Adds a note for each kind of reason that keeps frames from being judged, and for a jump.
void explain_findings(const Findings& findings, const std::string& figure,
                      std::optional<double> tolerance, const FrameNamer& name_frame,
                      std::vector<std::string>& notes) {
  const auto worst = std::ranges::max_element(findings, &Finding::is_better_than);
  if (worst->is_jump) {
    notes.push_back(fmt::format(
        "the field jumps between frames near {}, and nothing in the equation makes it do so",
        name_frame(worst - findings.begin())));
  }
  if (worst->applies && worst->verdict != Verdict::cannot_judge) return;
  notes.push_back(explain(*worst, figure, tolerance));
  std::set explained{Doubt::floor, worst->doubt};
  for (const Finding& finding : findings) {
    if (finding.verdict == Verdict::cannot_judge && explained.insert(finding.doubt).second)
      notes.push_back(explain(finding, figure, tolerance));
  }
}

/// Names the noise of each component that has some.
void note_noise(const Problem& problem, const FrameFigures& frame,
                std::vector<std::string>& notes) {
  for (int c = 0; c < problem.components(); ++c) {
    if (const double noise = frame.components[c].noise; noise > 0)
      notes.push_back(explain_noise(problem.words.labels[c], noise));
  }
}

/// Adds the notes, and withdraws a pass that rests on a flat field or overlooks a region.
void qualify(const Judgements& judgements, const std::vector<MeasuredFrame>& frames,
             const FrameNamer& name_frame, Assessment& result) {
  const auto first_in = [&](std::size_t f) {
    const std::string name = name_frame(f);
    return name.empty() ? "" : ", first in " + name;
  };
  if (judgements.first_trivial_frame) {
    std::string note = fmt::format(
        "the field is a trivial solution{}: it is flat, so a small residual says nothing",
        first_in(*judgements.first_trivial_frame));
    // Every constant has the same normal derivative, so that condition does not help.
    if (std::none_of(result.conditions.begin(), result.conditions.begin() + neumann_condition,
                     [](const std::optional<Outcome>& outcome) { return outcome.has_value(); })) {
      result.verdict = std::max(result.verdict, Verdict::cannot_judge);
      note += fmt::format(". Add {}, {} or {}", Option{"initial"}, Option{"boundary"},
                          Option{"reference"});
    }
    result.notes.push_back(note);
  }
  for (std::size_t f = 0; f < frames.size() && result.verdict == Verdict::pass; ++f) {
    const Peak& region = frames[f].figures.blank_region;
    if (region.value == 0) continue;
    result.verdict = Verdict::cannot_judge;
    result.notes.push_back(
        fmt::format("{} is too thin for derivatives{}. Leave it out, or resolve it better",
                    name_region(region), first_in(f)));
  }
  const auto bad = std::ranges::find_if(
      frames, [](const MeasuredFrame& frame) { return frame.figures.bad_values > 0; });
  const auto has_nan = [](const Findings& findings) {
    return std::ranges::any_of(
        findings, [](const Finding& finding) { return std::isnan(finding.measured.value); });
  };
  if (bad != frames.end()) {
    result.notes.push_back("the field holds NaN or infinity" + first_in(bad - frames.begin()));
  } else if (std::ranges::any_of(judgements.findings, has_nan)) {
    result.notes.emplace_back(
        "the equation has no value at some points. Check its roots, logarithms and quotients");
  }
}

}  // namespace

Assessment assess(const Problem& problem, const std::vector<MeasuredFrame>& frames,
                  double precision, const FrameNamer& name_frame) {
  const Judgements judgements = judge_samples(problem, frames, precision);
  Assessment result{.amplitudes = judgements.amplitudes,
                    .tolerance = problem.tolerance.value_or(default_tolerance(precision)),
                    .is_trivial = judgements.first_trivial_frame.has_value()};
  Findings worst(frames.size());
  for (std::size_t e = 0; e < problem.equations.size(); ++e) {
    const Findings& findings = judgements.findings[e];
    result.equations.push_back(outcome_of(findings));
    for (std::size_t f = 0; f < frames.size(); ++f) {
      if (worst[f].is_better_than(findings[f])) worst[f] = findings[f];
      result.coverage = std::min(result.coverage, findings[f].weight);
    }
  }
  result.residual = outcome_of(worst);
  if (!problem.equations.empty()) result.verdict = result.residual.verdict;

  const std::array is_given{!problem.initial.empty(), !problem.boundary.empty(),
                            problem.has_reference, problem.neumann.has_value()};
  for (std::size_t k = 0; k < is_given.size(); ++k) {
    if (!is_given.at(k)) continue;
    result.conditions.at(k) = outcome_of(judgements.findings[problem.equations.size() + k]);
    result.verdict = std::max(result.verdict, result.conditions.at(k)->verdict);
  }
  qualify(judgements, frames, name_frame, result);
  if (!problem.equations.empty())
    explain_findings(worst, "the residual", problem.tolerance, name_frame, result.notes);
  for (std::size_t k = 0; k < is_given.size(); ++k) {
    if (!is_given.at(k)) continue;
    explain_findings(judgements.findings[problem.equations.size() + k],
                     fmt::format("the error against the {} values", condition_names.at(k)),
                     problem.tolerance, name_frame, result.notes);
  }
  if (result.residual.verdict == Verdict::violation)
    note_noise(problem, frames[result.residual.worst_frame].figures, result.notes);
  return result;
}

}  // namespace divfree::pde
