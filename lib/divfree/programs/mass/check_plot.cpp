#include "divfree/programs/mass/check_plot.hpp"

namespace divfree::mass {
namespace {

std::string time_label(const Job& job) {
  return job.inputs()[0].spec.times_known ? "time" : "frame";
}

std::string sample_label(const Job& job, const FrameId& id) {
  const auto [group, number] = sample_of(job, id);
  return fmt::format("{}sample {}{}", group == "/" ? "" : group + ", ", number,
                     job.inputs()[id.input_index].spec.frame_axes.labels(id.frame, false));
}

std::vector<double> times_of(const std::vector<const CheckedRow*>& sample) {
  std::vector<double> times;
  times.reserve(sample.size());
  for (const CheckedRow* row : sample) times.push_back(row->figures.measured.time);
  return times;
}

}  // namespace

Plot plot_finding(const Job& job, const RowsBySample& samples, const std::string& topic,
                  const MassFinding& finding, double tolerance) {
  const std::size_t worst = finding.worst_frame.value_or(FramePosition()).sample;
  const std::vector<double> times = times_of(samples[worst]);
  Curve values{.label = topic, .x = times};
  Curve floors{.label = "floor", .x = times, .is_dashed = true};
  for (const Measured& frame : finding.frames[worst]) {
    values.y.push_back(frame.value);
    floors.y.push_back(frame.floor);
  }
  const Curve limit{"tolerance", times, std::vector(times.size(), tolerance), true};
  const std::string where =
      samples.size() > 1 ? ", worst in " + sample_label(job, *samples[worst][0]) : "";
  return {.title = fmt::format("{}: {}{}", topic, finding.verdict_text(), where),
          .x_label = time_label(job),
          .y_label = "relative error",
          .curves = {values, floors, limit},
          .is_logarithmic = true};
}

Plot plot_mass(const Job& job, const RowsBySample& samples, const std::string& density) {
  Plot plot{.title = "Mass of " + density, .x_label = time_label(job), .y_label = "mass"};
  for (const auto& sample : samples) {
    Curve& curve = plot.curves.emplace_back(Curve{sample_label(job, *sample[0]), times_of(sample)});
    for (const CheckedRow* row : sample)
      curve.y.push_back(row->figures.measured.density.totals.sum);
  }
  return plot;
}

}  // namespace divfree::mass
