#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "divfree/programs/air.hpp"
#include "divfree/programs/air/inputs.hpp"
#include "divfree/programs/figures_report.hpp"
#include "divfree/programs/mass/inputs.hpp"

namespace divfree {
namespace {

using Row = FrameRow<AirTotals>;
using RowsBySample = std::vector<std::vector<const Row*>>;

/// Each total that may be among the figures, and what the report calls it.
constexpr std::array<std::array<const char*, 2>, 3> totals{
    {{"dry_air", "Dry air"}, {"water", "Water"}, {"tracer", "Tracer"}}};

const FigureValue* find_figure(const NamedFigures& figures, const std::string& key) {
  const auto found = std::ranges::find(figures, key, &NamedFigures::value_type::first);
  return found == figures.end() ? nullptr : &found->second;
}

/// A column's values for each sample, in the order of time.
std::vector<std::vector<double>> by_sample(const FigureValue& column, const std::vector<Row>& rows,
                                           const RowsBySample& samples) {
  std::vector<std::vector<double>> table;
  for (const auto& sample : samples) {
    std::vector<double>& values = table.emplace_back();
    for (const Row* row : sample)
      values.push_back(std::get<std::vector<double>>(column)[row - rows.data()]);
  }
  return table;
}

Plot plot_drifts(const Job& job, const NamedFigures& figures, const std::vector<Row>& rows,
                 const RowsBySample& samples) {
  std::vector<Plot> plots;
  for (const auto& [key, title] : totals) {
    const bool is_in_pascals = std::string_view(key) == "dry_air";
    const FigureValue* drifts = find_figure(
        figures, fmt::format("frames.{}.drift_{}", key, is_in_pascals ? "pa" : "percent"));
    if (drifts == nullptr) continue;
    Plot plot{.title = title,
              .x_label = job.inputs()[0].spec.times_known ? "time" : "frame",
              .y_label = is_in_pascals ? "drift in Pa" : "drift in percent"};
    const std::vector<std::vector<double>> table = by_sample(*drifts, rows, samples);
    for (std::size_t s = 0; s < samples.size(); ++s) {
      Curve curve{.label = fmt::format("sample {}", s), .y = table[s]};
      for (const Row* row : samples[s])
        curve.x.push_back(job.inputs()[row->input_index].spec.time(row->frame));
      plot.curves.push_back(std::move(curve));
    }
    plots.push_back(std::move(plot));
  }
  Plot first = plots[0];
  first.below.assign(plots.begin() + 1, plots.end());
  return first;
}

void report_judgement(Job& job, const AirJudgement& judgement, const std::vector<Row>& rows,
                      const RowsBySample& samples) {
  Report& report = job.report();
  const NamedFigures& figures = judgement.figures;
  job.report_frames(rows);
  set_figures(report, figures);
  report.set("times_known", job.inputs()[0].spec.times_known);
  report.set("mass", by_sample(*find_figure(figures, "frames.mass"), rows, samples));
  for (const auto& [key, title] : totals) {
    if (find_figure(figures, fmt::format("{}.first", key)) == nullptr) continue;
    report.line(title, fmt::format("{{{0}.first:+}} kg at first; drifts by up to {{{0}.drift_pa}} "
                                   "Pa, or {{{0}.drift_percent}}%",
                                   key));
  }
  if (judgement.worst) {
    const std::string label = job.label(rows[*judgement.worst]);
    report.set("drift.label", label);
    report.line("Drift", fmt::format("{{drift.value}}{}; floor {{drift.floor}}: {{drift.verdict}}",
                                     label.empty() ? "" : " in {drift.label}"));
  }
  if (std::get<Index>(*find_figure(figures, "negative.count")) > 0)
    report.line("Negative", "values: {negative.count}; the lowest is {negative.lowest}");
  report.plot = plot_drifts(job, figures, rows, samples);
  add_notes(report, judgement.notes);
  report.say("Verdict", "verdict", std::string(name(judgement.verdict)));
}

}  // namespace

ExitCode check_air_files(const Comm& world, CheckMassOptions options, std::ostream& out) {
  if (!(options.source + options.reference + options.reference_flow).empty()) {
    refuse(
        "--source and --reference have no part in a total over layers of air. Give the right "
        "totals in --mass, or check the truth by itself and compare the reports");
  }
  const AirNames names = air::choose_variables(world, options);
  Job job(world, options.common, {.name = "check_mass", .writes_result = false}, out);
  const std::vector<air::AirInputs> inputs = air::describe_inputs(job, names, options);
  const OutputPlan plan{.vtk_arrays = {"surface_pressure"}, .other_inputs = air::files_of(inputs)};
  const auto needs = [&](std::size_t k) {
    return MemoryNeeds{.values_per_frame = inputs[k].layer_values(), .working_values = 4};
  };
  if (!job.start(plan, needs)) return ExitCode::done;

  air::AirMeter meter(job, inputs);
  const std::vector<Row> rows = job.run(meter);
  const RowsBySample samples = mass::by_sample(job, rows);
  std::vector<AirRow> measured(rows.size());
  for (const auto& sample : samples) {
    for (const Row* row : sample) {
      const auto& given = inputs[row->input_index].given_totals;
      measured[row - rows.data()] = {static_cast<std::size_t>(sample[0] - rows.data()),
                                     row->figures, given ? given->at(row->frame) : 0};
    }
  }
  const bool is_closed = holds_its_air(job.inputs()[0].spec.geometry, rows[0].figures.area);
  const AirJudgement judgement =
      judge_air(inputs[0].atmosphere, inputs[0].budget, measured, is_closed, options.tolerance);
  report_judgement(job, judgement, rows, samples);
  return job.finish(exit_code(judgement.verdict));
}

}  // namespace divfree
