#include "divfree/programs/pde/summary.hpp"

#include <cmath>
#include <map>

#include "divfree/programs/pde/judgement.hpp"

namespace divfree::pde {
namespace {

/// The findings of one equation or condition, one for each row.
using Column = std::vector<Finding>;
/// The rows of each group and sample, in the order of time.
using Samples = std::map<std::pair<std::string, Index>, std::vector<std::size_t>>;

double stored_precision(const FieldSpec& spec) {
  const NumberType times = spec.time_array.type;
  return std::max({spec.field.precision(), coordinate_precision(spec),
                   times == NumberType::integer ? 0 : precision(times)});
}

double shown(const Finding& finding, double figure) {
  return finding.applies ? figure : std::nan("");
}

/// Sets the worst frame's figures and the columns, and prints a line unless `label` is empty.
Verdict report_column(Job& job, const std::vector<FrameRow<Figures>>& rows, const Column& column,
                      const std::string& key, const std::string& label) {
  Report& report = job.report();
  const auto worst = std::ranges::max_element(column, &Finding::is_better_than);
  std::vector<double> values;
  std::vector<double> floors;
  double weight = 0;
  double squares = 0;
  double largest = 0;
  for (const Finding& finding : column) {
    values.push_back(shown(finding, finding.measured.value));
    floors.push_back(shown(finding, finding.measured.floor));
    weight += finding.weight;
    squares += finding.weight * finding.rms * finding.rms;
    largest = std::max(largest, finding.largest);
  }
  const Verdict verdict = worst->applies ? worst->verdict : Verdict::cannot_judge;
  const std::string where = job.label(rows[worst - column.begin()]);
  report.set("frames." + key + ".value", values);
  report.set("frames." + key + ".floor", floors);
  report.set(key + ".value", shown(*worst, worst->measured.value));
  report.set(key + ".floor", shown(*worst, worst->measured.floor));
  report.set(key + ".rms", std::sqrt(squares / weight));
  report.set(key + ".max", largest);
  report.set(key + ".where", where);
  report.set(key + ".verdict", std::string(name(verdict)));
  if (label.empty()) return verdict;
  const char* pattern =
      worst->applies ? "{{{0}.verdict}}: {{{0}.value}}{1}, floor {{{0}.floor}}; unscaled rms "
                       "{{{0}.rms}}, max {{{0}.max}}"
                     : "{{{0}.verdict}}: there are no points to compare";
  report.line(label, fmt::format(fmt::runtime(pattern), key,
                                 where.empty() ? "" : " in {" + key + ".where}"));
  return verdict;
}

void plot_residual(Job& job, const std::vector<FrameRow<Figures>>& rows, const Samples& samples,
                   const Column& column) {
  const std::size_t worst =
      std::ranges::max_element(column, &Finding::is_better_than) - column.begin();
  Plot& plot = job.report().plot;
  plot = {samples.size() > 1 ? "Residual of the worst sample" : "Residual",
          job.inputs()[0].spec.times_known ? "time" : "frame",
          "relative to the terms",
          {{.label = "residual"}, {.label = "floor"}}};
  const std::string& group = job.inputs()[rows[worst].input_index].spec.scope.group;
  for (const std::size_t r : samples.at({group, rows[worst].frame.sample})) {
    for (Curve& curve : plot.curves)
      curve.x.push_back(job.inputs()[rows[r].input_index].spec.time(rows[r].frame));
    plot.curves[0].y.push_back(column[r].measured.value);
    plot.curves[1].y.push_back(column[r].measured.floor);
  }
}

/// All samples' judgements, by row.
struct Table {
  std::vector<Column> columns;  ///< The equations, then the conditions.
  std::vector<double> amplitudes;
  std::optional<std::size_t> first_trivial, first_bad;
  bool outruns_frames = false;
  bool starts_stiffly = false;
  bool jumps = false;
};

Table judge_rows(const Job& job, const Problem& problem, const std::vector<FrameRow<Figures>>& rows,
                 const Samples& samples, std::optional<double> tolerance, double precision) {
  Table table{{problem.equations.size() + condition_names.size(), Column(rows.size())},
              std::vector<double>(problem.components())};
  for (const auto& [sample, own] : samples) {
    std::vector<Figures> frames;
    for (const std::size_t r : own) {
      if (frames.emplace_back(rows[r].figures).bad_values > 0 && !table.first_bad)
        table.first_bad = r;
    }
    const std::vector<double> times =
        series_times(job.inputs()[rows[own[0]].input_index], sample.second);
    const Judgement judgement =
        judge_sample(problem, frames, times.back() - times.front(), tolerance, precision);
    for (std::size_t k = 0; k < table.columns.size(); ++k) {
      for (std::size_t f = 0; f < own.size(); ++f)
        table.columns[k][own[f]] = judgement.findings[f][k];
    }
    for (int c = 0; c < problem.components(); ++c)
      table.amplitudes[c] = std::max(table.amplitudes[c], judgement.amplitudes[c]);
    if (judgement.is_trivial && !table.first_trivial) table.first_trivial = own[0];
    table.outruns_frames = table.outruns_frames || judgement.outruns_frames;
    table.starts_stiffly = table.starts_stiffly || judgement.starts_stiffly;
    table.jumps = table.jumps || judgement.jumps;
  }
  return table;
}

/// Reports each equation, and as "residual" the worst of them in each frame.
Verdict report_equations(Job& job, const std::vector<FrameRow<Figures>>& rows,
                         const Samples& samples, std::span<const Column> columns) {
  Report& report = job.report();
  Column worst(rows.size());
  double coverage = 1;
  for (std::size_t e = 0; e < columns.size(); ++e) {
    for (std::size_t r = 0; r < rows.size(); ++r) {
      if (worst[r].is_better_than(columns[e][r])) worst[r] = columns[e][r];
      coverage = std::min(coverage, columns[e][r].weight);
    }
    if (columns.size() > 1) {
      report_column(job, rows, columns[e], fmt::format("residuals.{}", e + 1),
                    fmt::format("Residual {}", e + 1));
    }
  }
  plot_residual(job, rows, samples, worst);
  const Verdict verdict =
      report_column(job, rows, worst, "residual", columns.size() > 1 ? "" : "Residual");
  report.set("coverage", coverage);
  if (coverage < 1)
    report.line("Coverage",
                "{coverage:%} of a frame or more has neighbours enough for derivatives");
  return verdict;
}

}  // namespace

Verdict summarise(Job& job, const Problem& problem, const std::vector<FrameRow<Figures>>& rows,
                  const PdeOptions& options) {
  Report& report = job.report();
  Samples samples;
  for (std::size_t r = 0; r < rows.size(); ++r)
    samples[{job.inputs()[rows[r].input_index].spec.scope.group, rows[r].frame.sample}].push_back(
        r);
  double precision = 0;
  for (const InputField& input : job.inputs())
    precision = std::max(precision, stored_precision(input.spec));
  const Table table = judge_rows(job, problem, rows, samples, options.tolerance, precision);

  job.report_frames(rows);
  report.set("amplitude", table.amplitudes);
  report.set("tolerance", options.tolerance.value_or(default_tolerance(precision)));
  report.line("Amplitude", "{amplitude}");
  report.line("Tolerance", options.tolerance ? "{tolerance}" : "{tolerance}, or a floor under 0.1");
  const std::size_t equations = problem.equations.size();
  const Verdict residual =
      report_equations(job, rows, samples, std::span(table.columns).first(equations));
  Verdict verdict = residual;
  const std::array given{!options.initial.empty(), !options.boundary.empty(),
                         !options.reference.empty()};
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (!given.at(k)) continue;
    std::string label = condition_names.at(k);
    label[0] = static_cast<char>(std::toupper(label[0]));
    verdict = std::max(verdict, report_column(job, rows, table.columns[equations + k],
                                              condition_names.at(k), label));
  }

  const auto starting = [&](std::size_t r) {
    const std::string where = job.label(rows[r]);
    return where.empty() ? "" : ", first in " + where;
  };
  report.set("trivial", table.first_trivial.has_value());
  if (table.first_trivial) {
    const bool is_alone = std::ranges::count(given, true) == 0;
    if (is_alone) verdict = std::max(verdict, Verdict::cannot_judge);
    report.note(fmt::format(
        "the field is a trivial solution{}: it is flat, so a small residual says nothing{}",
        starting(*table.first_trivial),
        is_alone ? ". Add --initial, --boundary or --reference" : ""));
  }
  for (std::size_t r = 0; r < rows.size() && verdict == Verdict::pass; ++r) {
    const Peak region = rows[r].figures.blank_region;
    if (region.value == 0) continue;
    verdict = Verdict::cannot_judge;
    report.note(fmt::format("{} is too thin for derivatives{}. Leave it out, or resolve it better",
                            name_region(region), starting(r)));
  }
  if (table.first_bad) report.note("the field holds NaN or infinity" + starting(*table.first_bad));
  const auto is_undefined = [](const Finding& finding) {
    return std::isnan(finding.measured.value);
  };
  const auto has_undefined = [&](const Column& column) {
    return std::ranges::any_of(column, is_undefined);
  };
  if (!table.first_bad && std::ranges::any_of(table.columns, has_undefined))
    report.note(
        "the equation has no value at some points. Check its roots, logarithms and quotients");
  if (table.outruns_frames) {
    report.note("the pattern moves further between frames than its own size. Store more frames");
  } else if (table.starts_stiffly) {
    report.note(
        "the equation changes the first frame faster than the frames resolve. Store more frames "
        "there, or judge the rest with --frames 5:");
  } else if (table.jumps) {
    report.note(
        "the field jumps between frames, as where predictions for separate windows meet. Store "
        "more frames there if the change is physical");
  } else if (residual == Verdict::cannot_judge) {
    report.note(
        "the points or frames are too few, or the values too rough, to tell. Store more of them, "
        "or in a wider type");
  }
  report.say("Verdict", "verdict", std::string(name(verdict)));
  return verdict;
}

}  // namespace divfree::pde
