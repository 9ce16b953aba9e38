#include "divfree/programs/mass/check_report.hpp"

#include <string>

#include "divfree/programs/mass/check_figures.hpp"
#include "divfree/programs/mass/check_plot.hpp"
#include "divfree/programs/reach_report.hpp"

namespace divfree::mass {
namespace {

using Row = CheckedRow;

std::string drift_meaning(MassTarget target) {
  if (target == MassTarget::first) return "from the first frame";
  return target == MassTarget::reference ? "from the reference" : "from --mass";
}

/// Words a judgement, whose positions are places in `samples`.
class CheckReport {
public:
  CheckReport(Job& job, const std::vector<Row>& rows, const RowsBySample& samples,
              const MassJudgement& judgement)
      : job_(job), report_(job.report()), rows_(rows), samples_(samples), judgement_(judgement) {}

  /// Plots the checks that have been reported and count towards the verdict, and then any mass.
  void plot(const std::string& density) {
    if (!density.empty()) plots_.push_back(plot_mass(job_, samples_, density));
    if (plots_.empty()) return;
    report_.plot = plots_[0];
    report_.plot.below.assign(plots_.begin() + 1, plots_.end());
  }

  void report_totals(MassTarget target) {
    std::vector<std::vector<double>> masses;
    for (const auto& sample : samples_) {
      std::vector<double>& totals = masses.emplace_back();
      for (const Row* row : sample) totals.push_back(row->figures.measured.density.totals.sum);
    }
    report_.set("mass", masses);
    report_.set("mass_first", masses[0].front());
    report_.set("mass_last", masses[0].back());
    report_.line("Mass", std::string("{mass_first:+} at first, {mass_last:+} at last") +
                             (masses.size() > 1 ? ", in the first sample" : ""));
    set_column("mass", [&](FramePosition at) { return masses[at.sample][at.frame]; });
    report_finding("Drift", "drift", drift_meaning(target), judgement_.drift);
    report_finding("Budget", "budget", "beyond the flux through the sides", judgement_.budget);
  }

  void report_bad_values() {
    if (judgement_.first_nan) {
      report_.line("NaN",
                   "or infinity, first in " + name_frame("first_nan", *judgement_.first_nan));
    }
    const NegativeValues& negatives = judgement_.negatives;
    report_.set("negative.count", negatives.count);
    if (negatives.count == 0) return;
    report_.set("negative.lowest", negatives.lowest);
    set_place("negative", negatives.place);
    report_.line("Negative",
                 "values: {negative.count}; the lowest is {negative.lowest} at ({negative.place}) "
                 "in " +
                     name_frame("negative", negatives.frame));
  }

  void report_flow(bool has_density) {
    report_.set("net_flux", judgement_.net_flux);
    report_.line("Outflow", "{net_flux} net, where it is largest");
    set_column("net_flux",
               [&](FramePosition at) { return row_at(at).figures.measured.flow.outflow; });
    if (!has_density) {
      report_.set("divergence.value", judgement_.divergence.value);
      set_place("divergence", judgement_.divergence.place);
      set_column("divergence", [&](FramePosition at) {
        return row_at(at).figures.measured.flow.divergence.value;
      });
      report_.line("Divergence", "{divergence.value} relative, at ({divergence.place})");
    }
    report_finding("Residual", has_density ? "continuity" : "residual", "of the size of its terms",
                   judgement_.residual);
    if (judgement_.excess_travel) report_.set("continuity.travel", *judgement_.excess_travel);
    std::vector<Reach> reaches;
    for (const Row& row : rows_) reaches.push_back(row.figures.measured.flow.reach);
    report_reach(report_, reaches);
  }

  void report_unjudged_figures(FlowKind flow, bool has_density) {
    std::vector<const CheckedFrame*> frames;
    frames.reserve(rows_.size());
    for (const Row& row : rows_) frames.push_back(&row.figures);
    const std::string letters = job_.inputs()[0].spec.geometry.letters();
    report_figures(job_, tabulate(frames, letters, flow, has_density),
                   samples_[0].back() - rows_.data(), samples_.size() > 1);
  }

  void report_verdict() {
    for (const MassNote& note : judgement_.notes) {
      const std::string label = note.frame ? job_.label(row_at(*note.frame)) : "";
      report_.note((label.empty() ? "" : label + ": ") + note.text);
    }
    report_.say("Verdict", "verdict", std::string(name(judgement_.verdict)));
  }

private:
  [[nodiscard]] const Row& row_at(FramePosition at) const { return *samples_[at.sample][at.frame]; }

  void report_finding(const std::string& topic, const std::string& key, const std::string& meaning,
                      const MassFinding& finding) {
    if (!finding.worst_frame) return;
    const std::string label = job_.label(row_at(*finding.worst_frame));
    report_.set(key + ".value", finding.worst.value);
    report_.set(key + ".floor", finding.worst.floor);
    report_.set(key + ".label", label);
    report_.set(key + ".verdict", finding.verdict_text());
    report_.line(topic, fmt::format("{{{0}.value}} {1}{2}; floor {{{0}.floor}}: {{{0}.verdict}}",
                                    key, meaning, label.empty() ? "" : " in {" + key + ".label}"));
    set_column(key, [&](FramePosition at) { return finding.frames[at.sample][at.frame].value; });
    set_column("floor." + key,
               [&](FramePosition at) { return finding.frames[at.sample][at.frame].floor; });
    if (finding.decides())
      plots_.push_back(plot_finding(job_, samples_, key, finding, judgement_.tolerance));
  }

  /// A column is in the order of the rows, in which the samples of a series of files alternate.
  template <class ValueAt>
  void set_column(const std::string& key, const ValueAt& value_at) {
    std::vector<double> values(rows_.size());
    for (std::size_t s = 0; s < samples_.size(); ++s) {
      for (std::size_t k = 0; k < samples_[s].size(); ++k)
        values[samples_[s][k] - rows_.data()] = value_at({s, k});
    }
    report_.set("frames." + key, values);
  }

  /// Sets the keys that name a frame, and returns the part of a line that shows them.
  [[nodiscard]] std::string name_frame(const std::string& key, FramePosition at) {
    report_.set(key + ".sample", row_at(at).frame.sample);
    report_.set(key + ".frame", row_at(at).frame.time);
    const std::string label = job_.label(row_at(at));
    report_.set(key + ".label", label);
    return label.empty() ? "the only frame" : "{" + key + ".label}";
  }

  void set_place(const std::string& key, const Point& place) {
    report_.set(key + ".place", job_.inputs()[0].spec.geometry.coordinates(place));
  }

  Job& job_;
  Report& report_;
  const std::vector<Row>& rows_;
  const RowsBySample& samples_;
  const MassJudgement& judgement_;
  std::vector<Plot> plots_;
};

MassJudgement judge_rows(const RowsBySample& samples, const MassCriteria& criteria) {
  std::vector<MeasuredSample> measured;
  for (const auto& sample : samples) {
    MeasuredSample& frames = measured.emplace_back();
    frames.reserve(sample.size());
    for (const Row* row : sample) frames.push_back(row->figures.measured);
  }
  return judge_mass(measured, criteria);
}

}  // namespace

Verdict report_check(Job& job, const CheckMassOptions& options, const MassCriteria& criteria,
                     const std::vector<Row>& rows) {
  const RowsBySample samples = by_sample(job, rows);
  const MassJudgement judgement = judge_rows(samples, criteria);
  job.report_frames(rows);
  job.report().set("tolerance", judgement.tolerance);
  job.report().set("times_known", job.inputs()[0].spec.times_known);
  CheckReport report(job, rows, samples, judgement);
  if (criteria.has_density) {
    report.report_totals(criteria.target);
    report.report_bad_values();
  }
  if (criteria.has_flow) report.report_flow(criteria.has_density);
  report.report_unjudged_figures(flow_kind(options), criteria.has_density);
  report.plot(options.density);
  report.report_verdict();
  return judgement.verdict;
}

}  // namespace divfree::mass
