#include "divfree/programs/mass/task.hpp"

#include <cmath>
#include <numeric>

#include <fmt/ranges.h>

#include "divfree/base/option_text.hpp"
#include "divfree/programs/common/series.hpp"

namespace divfree::mass {

void choose_field(const Comm& world, MassOptions& options, bool allows_flow) {
  ReadOptions& read = options.common.read;
  if (!options.velocity.empty() && !options.momentum.empty())
    refuse("--velocity and --momentum both give the flow. Drop one");
  read.allows_line = true;
  if (options.density.empty() && (!allows_flow || (options.velocity + options.momentum).empty())) {
    read.field_option = "--density";
    read = name_field(world, options.common, Quantity::density);
    options.density = read.field;
  }
  if (allows_flow && (options.density + options.velocity + options.momentum).empty()) {
    read = name_field(world, options.common, Quantity::flow);
    options.velocity = read.field;
  }
  if (options.density.empty() && !(options.velocity + options.momentum).empty()) {
    read.field = options.velocity + options.momentum;
    read.field_option = options.velocity.empty() ? "--momentum" : "--velocity";
    return;
  }
  read.kind = FieldKind::scalar;
  read.quantity = Quantity::density;
  read.flow = options.velocity + options.momentum;
  read.field = options.density;
  read.field_option = "--density";
}

Task describe_task(InputField& input, const MassOptions& options) {
  FieldSpec& spec = input.spec;
  Task task{.is_momentum = !options.momentum.empty()};
  const std::string flow = options.velocity + options.momentum;
  const std::string option = task.is_momentum ? "--momentum" : "--velocity";
  if (!spec.geometry.location_known && !spec.is_vector)
    spec.facts.push_back(
        {"Weights", "a whole cell for each point; --location nodes halves the ends", "assumed"});
  if (!flow.empty() && !spec.is_vector) {
    static_cast<void>(describe_vector(spec, flow, option));
    spec.facts.push_back({task.is_momentum ? "Momentum" : "Velocity", flow, option});
    for (const FieldSpec* part : series_of(input)) {
      FieldSpec other = *part;
      task.flow.push_back(describe_vector(other, flow, option));
      task.density.push_back(part->field);
    }
    if (!spec.times_known && series_of(input).back()->frames().times.end > 1) {
      refuse(
          "the flux changes the mass by an amount that depends on the times. Pass --dt or --time");
    }
  }
  if (!flow.empty()) task.scheme = choose_scheme(spec);
  if (!options.mass.empty() && options.mass != "first" && options.mass != "budget") {
    task.totals.emplace(spec, options.mass, "--mass", SampleValues::Per::sample_or_frame);
    if (task.totals->source()) spec.note_coordinates(*task.totals->source());
  }
  return task;
}

std::unique_ptr<FluxMeter> make_meter(const FrameContext& context, const Task& task) {
  const int dimension = context.input.spec.geometry.dimension;
  if (const Domain* domain = context.geometry.domain()) {
    std::vector<double> steps;
    for (const Axis& axis : domain->grid().axes) {
      const auto& edges = axis.edges();
      double& step = steps.emplace_back();
      for (std::size_t k = 1; k < edges.size(); ++k) step = std::max(step, edges[k] - edges[k - 1]);
    }
    const auto discretise_on = [&](const Domain& where) {
      return discretise(where, *task.scheme, context.geometry.obstacles(), by_volumes);
    };
    Grid one_sided = domain->grid();
    bool has_smooth_end = false;
    for (Axis& axis : one_sided.axes) {
      has_smooth_end = has_smooth_end || axis.has_smooth_end(0) || axis.has_smooth_end(1);
      axis.ends.fill(Ends::numpy);
    }
    auto meter = std::make_unique<FluxMeter>(discretise_on(Domain(context.comm, one_sided)), steps,
                                             false, &domain->grid());
    if (has_smooth_end && task.scheme != Scheme::staggered && task.scheme != Scheme::box)
      meter->use_balances(discretise_on(*domain));
    return meter;
  }
  const Slab& volumes = context.geometry.volumes();
  const double volume =
      context.comm.sum(std::reduce(volumes.values().begin(), volumes.values().end()));
  const MeshDomain& mesh = *context.geometry.mesh();
  const double step = std::pow(
      volume / mesh.mesh.thickness / static_cast<double>(mesh.mesh.points.size()), 1.0 / dimension);
  return std::make_unique<FluxMeter>(discretise(context.comm, mesh, by_volumes),
                                     std::vector(dimension, step), true);
}

RunningIntegral integrate_in_time(const std::vector<double>& times, const std::vector<double>& f) {
  const std::size_t n = times.size();
  RunningIntegral result{{0}, {0}};
  const auto slope = [&](std::size_t k) { return (f[k + 1] - f[k]) / (times[k + 1] - times[k]); };
  const auto curvature = [&](std::size_t k) {
    k = std::clamp<std::size_t>(k, 1, n - 2);
    return 2 * std::abs(slope(k) - slope(k - 1)) / (times[k + 1] - times[k - 1]);
  };
  for (std::size_t k = 0; k + 1 < n; ++k) {
    // The trapezoid rule is off by dt³ |f″| / 12. Twice that allows for f″ being an estimate.
    const double dt = times[k + 1] - times[k];
    result.values.push_back(result.values.back() + dt * (f[k] + f[k + 1]) / 2);
    const double error = n == 2 ? dt * std::abs(f[1] - f[0]) / 2
                                : dt * dt * dt * std::max(curvature(k), curvature(k + 1)) / 6;
    result.errors.push_back(result.errors.back() + error);
  }
  return result;
}

std::vector<std::filesystem::path> files_of(const std::vector<Task>& tasks) {
  std::vector<std::filesystem::path> files;
  for (const Task& task : tasks) {
    for (const StoredField& part : task.flow) add_files(files, part);
    if (task.reference) add_files(files, *task.reference);
  }
  return files;
}

}  // namespace divfree::mass
