#include <cmath>

#include <fmt/ranges.h>

#include "divfree/base/option_text.hpp"
#include "divfree/io/results/record.hpp"
#include "divfree/programs/mass/measure.hpp"
#include "divfree/programs/reach_report.hpp"
#include "divfree/programs/values/mask_edge.hpp"

namespace divfree {
namespace {

using mass::Figures;
using mass::Row;
using mass::Task;

/// One thing that is judged, over all frames.
struct Finding {
  Measured worst;
  Verdict verdict = Verdict::pass;
  const Row* row = nullptr;
  std::map<const Row*, double> values;

  void add(const Row& at, const Measured& measured, Verdict own) {
    values[&at] = measured.value;
    if (row != nullptr && (own < verdict || (own == verdict && !(measured.value > worst.value))))
      return;
    worst = measured;
    verdict = own;
    row = &at;
  }
};

class Judge {
public:
  Judge(Job& job, const CheckMassOptions& options, const std::vector<Task>& tasks,
        const std::vector<Row>& rows, double solver_tolerance)
      : job_(job),
        report_(job.report()),
        options_(options),
        tasks_(tasks),
        rows_(rows),
        precision_(job.inputs()[0].spec.field.precision()),
        solver_tolerance_(solver_tolerance) {}

  Verdict conclude() {
    const bool has_density = !job_.inputs()[0].spec.is_vector;
    job_.report_frames(rows_);
    report_.set("tolerance", options_.tolerance.value_or(default_tolerance(precision_)));
    report_.plot = {has_density ? "Mass of " + options_.density
                                : "Net outflow of " + options_.velocity + options_.momentum,
                    job_.inputs()[0].spec.times_known ? "time" : "frame",
                    has_density ? "mass" : "outflow",
                    {}};
    for (const auto& sample : mass::by_sample(job_, rows_)) {
      Curve& curve = report_.plot.curves.emplace_back();
      const std::string& group = job_.inputs()[sample[0]->input_index].spec.scope.group;
      curve.label =
          fmt::format("{}sample {}", group == "/" ? "" : group + ", ", sample[0]->frame.sample);
      for (const Row* row : sample) {
        curve.x.push_back(job_.inputs()[row->input_index].spec.time(row->frame));
        curve.y.push_back(has_density ? row->figures.density.sum : row->figures.outflow);
      }
      if (has_density) judge_totals(sample, curve.x);
    }
    if (has_density) report_density();
    if (!has_density || !tasks_[0].flow.empty()) {
      judge_flow(has_density);
      judge_reach();
    } else if (std::ranges::all_of(rows_, [](const Row& row) { return row.figures.volume == 0; })) {
      report_.note(Reach().shortfall());
      verdicts_.push_back(Verdict::cannot_judge);
    }
    if (region_moves_) {
      report_.note(
          "the mask or solid moves, so mass may cross its edge with no flux to show for it. Check "
          "the total alone, or continuity with check_pde");
    }
    if (verdicts_.empty()) {
      report_.note("one frame has nothing to be compared with. Give --mass or --reference");
      verdicts_.push_back(Verdict::cannot_judge);
    }
    const Verdict verdict = std::ranges::max(verdicts_);
    report_.say("Verdict", "verdict", std::string(name(verdict)));
    return verdict;
  }

private:
  void judge_totals(const std::vector<const Row*>& sample, const std::vector<double>& times) {
    const Figures first = sample[0]->figures;
    std::vector<double> outflows;
    std::vector<double> outflow_errors;
    double gross = 0;
    bool is_aliased = false;
    const bool moves = mass::region_moves(sample);
    region_moves_ = region_moves_ || moves;
    for (const Row* row : sample) {
      gross = std::max(gross, row->figures.gross_outflow);
      outflows.push_back(row->figures.outflow);
      outflow_errors.push_back(row->figures.outflow_error);
    }
    const mass::RunningIntegral lost = mass::integrate_in_time(times, outflows);
    const std::vector<double> uncertain = mass::integrate_in_time(times, outflow_errors).values;
    for (std::size_t k = 0; k < sample.size(); ++k) {
      const Row& row = *sample[k];
      const Task& task = tasks_[row.input_index];
      const Figures now = row.figures;
      Totals base = task.reference ? now.reference : first.density;
      if (task.totals) base.sum = task.totals->at(row.frame);
      // A field of both signs may have no total to speak of.
      double scale = std::abs(base.sum) > base.magnitude / 2 ? std::abs(base.sum) : base.magnitude;
      if (scale == 0) scale = std::max(now.density.magnitude, std::numeric_limits<double>::min());
      const bool is_own_base = !task.totals && !task.reference;
      const double rounding = now.rounding + (is_own_base ? first.rounding : 0);
      const Measured drift{std::abs(now.density.sum - base.sum) / scale, rounding / scale};
      if (!is_own_base || sample.size() > 1 || std::isnan(drift.value))
        drift_.add(row, drift, judge(drift, options_.tolerance, precision_));
      if (task.flow.empty() || sample.size() == 1) continue;
      const double quadrature = k == 0 ? 0 : now.quadrature_error + first.quadrature_error;
      const Measured budget{
          std::abs(now.balanced_mass - first.balanced_mass + lost.values[k]) / scale,
          (now.rounding + first.rounding + quadrature + lost.errors[k] + uncertain[k]) / scale};
      // Once the pattern outruns the frames, any flux like that seen may have passed unseen.
      is_aliased = is_aliased || (now.travel > 1 && now.quadrature_error > 0);
      Verdict verdict = judge(budget, options_.tolerance, precision_);
      if (is_aliased && verdict == Verdict::violation &&
          budget.value <= budget.floor + 2 * gross * (times[k] - times[0]) / scale)
        verdict = Verdict::cannot_judge;
      budget_.add(row, budget, moves ? Verdict::cannot_judge : verdict);
    }
  }

  /// Says what was found. It counts towards the verdict if it `decides`.
  void state(const std::string& label, const std::string& key, const std::string& meaning,
             const Finding& finding, bool decides = true) {
    if (finding.row == nullptr) return;
    report_.set(key + ".value", finding.worst.value);
    report_.set(key + ".floor", finding.worst.floor);
    report_.set(key + ".label", job_.label(*finding.row));
    report_.set(key + ".verdict", decides ? std::string(name(finding.verdict))
                                          : "not judged, since mass may flow in or out");
    report_.line(
        label,
        fmt::format("{{{0}.value}} {1}{2}; floor {{{0}.floor}}: {{{0}.verdict}}", key, meaning,
                    job_.label(*finding.row).empty() ? "" : " in {" + key + ".label}"));
    column(key, [&](const Row& row) {
      return finding.values.contains(&row) ? finding.values.at(&row) : NAN;
    });
    if (decides) verdicts_.push_back(finding.verdict);
  }

  void column(const std::string& key, const std::function<double(const Row&)>& figure) {
    std::vector<double> values(rows_.size());
    std::ranges::transform(rows_, values.begin(), figure);
    report_.set("frames." + key, values);
  }

  [[nodiscard]] std::vector<double> place(const Peak& peak) const {
    return job_.inputs()[0].spec.geometry.coordinates(peak.place);
  }

  void report_density() {
    std::vector<std::vector<double>> masses;
    for (const Curve& curve : report_.plot.curves) masses.push_back(curve.y);
    report_.set("mass", masses);
    report_.set("mass_first", masses[0].front());
    report_.set("mass_last", masses[0].back());
    report_.line("Mass", std::string("{mass_first:+} at first, {mass_last:+} at last") +
                             (masses.size() > 1 ? ", in the first sample" : ""));
    column("mass", [](const Row& row) { return row.figures.density.sum; });
    const bool is_own_base = !tasks_[0].totals && !tasks_[0].reference;
    const char* base = is_own_base           ? "from the first frame"
                       : tasks_[0].reference ? "from the reference"
                                             : "from --mass";
    state("Drift", "drift", base, drift_, !is_own_base || budget_.row == nullptr);
    state("Budget", "budget", "beyond the flux through the sides", budget_);

    const auto lost = std::ranges::find_if(
        rows_, [](const Row& row) { return std::isnan(row.figures.density.sum); });
    if (lost != rows_.end()) {
      report_.set("first_nan.sample", lost->frame.sample);
      report_.set("first_nan.frame", lost->frame.time);
      report_.line("NaN",
                   "or infinity, first in sample {first_nan.sample}, frame {first_nan.frame}");
      verdicts_.push_back(Verdict::violation);
    }
    Index negatives = 0;
    for (const Row& row : rows_) negatives += static_cast<Index>(row.figures.negatives);
    report_.set("negative.count", negatives);
    if (negatives == 0) return;
    const Row& worst = *std::ranges::max_element(
        rows_, {}, [](const Row& row) { return row.figures.most_negative.value; });
    report_.set("negative.lowest", -worst.figures.most_negative.value);
    report_.set("negative.place", place(worst.figures.most_negative));
    report_.set("negative.sample", worst.frame.sample);
    report_.set("negative.frame", worst.frame.time);
    report_.line("Negative",
                 "values: {negative.count}; the lowest is {negative.lowest} at ({negative.place}) "
                 "in sample {negative.sample}, frame {negative.frame}");
  }

  void judge_flow(bool has_density) {
    Finding residual;
    double travel = 0;
    Peak divergence;
    double outflow = 0;
    const double precision =
        has_density ? std::max(precision_, tasks_[0].flow[0].precision()) : precision_;
    // What project_divfree promises is enough, though the terms be small or the field rough.
    const double promised = std::min(options_.tolerance.value_or(INFINITY),
                                     std::max(solver_tolerance_, std::min(4 * precision, 1e-6)));
    for (const auto& sample : mass::by_sample(job_, rows_)) {
      // A frame whose terms pass through zero is measured by those of the whole sample.
      double typical = 0;
      const bool moves = mass::region_moves(sample);
      for (const Row* row : sample) {
        const double size = row->figures.size;
        if (std::isfinite(size)) typical = std::hypot(typical, size / std::sqrt(sample.size()));
      }
      for (const Row* row : sample) {
        const Figures now = row->figures;
        if (!std::isnan(outflow) && !(std::abs(now.outflow) <= std::abs(outflow)))
          outflow = now.outflow;
        if (now.divergence.value > divergence.value) divergence = now.divergence;
        if (now.has_residual == 0) continue;
        travel = std::max(travel, now.travel);
        Measured measured = now.residual;
        if (has_density) {
          const double share = now.size < typical ? now.size / typical : 1;
          measured = {share * measured.value, with_higher_terms(share * measured.floor)};
        }
        Verdict verdict = judge(measured, options_.tolerance, precision);
        if (now.travel > 1 && !std::isnan(measured.value)) verdict = Verdict::cannot_judge;
        if (moves && verdict == Verdict::violation) verdict = Verdict::cannot_judge;
        if (!has_density && now.divergence.value <= promised) verdict = Verdict::pass;
        residual.add(*row, measured, verdict);
      }
    }
    report_.set("net_flux", outflow);
    report_.line("Outflow", "{net_flux} net, where it is largest");
    column("net_flux", [](const Row& row) { return row.figures.outflow; });
    if (!has_density) {
      report_.set("divergence.value", divergence.value);
      report_.set("divergence.place", place(divergence));
      report_.line("Divergence", "{divergence.value} relative, at ({divergence.place})");
    }
    state("Residual", has_density ? "continuity" : "residual", "of the size of its terms",
          residual);
    if (travel <= 1) return;
    report_.set("continuity.travel", travel);
    report_.note(
        fmt::format("between frames, the density's pattern moves {:.2g} times its own length "
                    "scale. Save frames more often to judge continuity",
                    travel));
  }

  void judge_reach() {
    std::vector<Reach> reaches;
    for (const Row& row : rows_) reaches.push_back(row.figures.reach);
    report_reach(report_, reaches);
    const auto lacking = std::ranges::find_if_not(reaches, &Reach::is_enough);
    if (lacking == reaches.end()) return;
    const std::string label = job_.label(rows_[lacking - reaches.begin()]);
    report_.note((label.empty() ? "" : label + ": ") + lacking->shortfall());
    verdicts_.push_back(Verdict::cannot_judge);
  }

  Job& job_;
  Report& report_;
  const CheckMassOptions& options_;
  const std::vector<Task>& tasks_;
  const std::vector<Row>& rows_;
  double precision_;
  double solver_tolerance_;
  Finding drift_, budget_;
  bool region_moves_ = false;
  std::vector<Verdict> verdicts_;
};

/// With no field named, a result of divfree is checked for what its latest run made it obey.
void recall_fields(CheckMassOptions& options, Record record) {
  if (!(options.density + options.velocity + options.momentum).empty()) return;
  const std::vector<RecordedField> fields = recorded_fields(record);
  if (fields.empty()) return;
  const ReadOptions& latest = fields[0].read;
  if (latest.quantity == Quantity::flow) {
    options.velocity = latest.field;
    options.density = record["density"];
  } else if (latest.quantity == Quantity::density) {
    options.density = latest.field;
    if (!(options.mass + options.reference).empty()) return;
    options.velocity = record["velocity"];
    options.momentum = record["momentum"];
    if (record["mass"] != "budget") options.mass = record["mass"];
  }
}

}  // namespace

ExitCode check_mass_files(const Comm& world, CheckMassOptions options, std::ostream& out) {
  const Record record = first_record(world, options.common);
  recall_fields(options, record);
  mass::choose_field(world, options, true);
  if (options.mass == "budget" || (!options.mass.empty() && !options.reference.empty())) {
    refuse(
        "the mass has one thing to be compared with. Give --mass a total, or --reference; a "
        "velocity adds the budget by itself");
  }
  if (options.density.empty() && !(options.mass + options.reference).empty())
    refuse("--mass and --reference are about a density. Pass --density NAME");
  options.common.read.geometry.allows_fixed_mask_edge = true;

  Job job(world, options.common, {.name = "check_mass", .writes_result = false}, out);
  std::vector<Task> tasks;
  job.describe([&](InputField& input) {
    Task& task = tasks.emplace_back(mass::describe_task(input, options));
    if (!options.reference.empty())
      task.reference = describe_companion(input.spec, options.reference, "--reference", true);
  });
  const bool has_flow = !(options.velocity + options.momentum).empty();
  OutputPlan plan{.vtk_arrays = {options.density.empty() ? "velocity" : "density"},
                  .other_inputs = mass::files_of(tasks)};
  if (has_flow) plan.vtk_arrays.emplace_back("residual");
  if (!job.start(plan, [&](std::size_t /*index*/) {
        return has_flow ? MemoryNeeds{.values_per_frame = 5, .working_values = 90}
                        : MemoryNeeds{.values_per_frame = 1, .working_values = 1};
      }))
    return ExitCode::done;
  mass::Measure measure(tasks, true);
  const std::vector<Row> rows = job.run(measure);
  const double solver_tolerance =
      record.contains("solver-tol") ? parse_numbers(record.at("solver-tol"), "/divfree")[0] : 1e-10;
  return job.finish(exit_code(Judge(job, options, tasks, rows, solver_tolerance).conclude()));
}

}  // namespace divfree
