#include "divfree/programs/polar.hpp"

#include <ostream>

#include "divfree/programs/polar/worker.hpp"
#include "divfree/run/closing.hpp"
#include "divfree/run/memory.hpp"
#include "divfree/run/open_files.hpp"

namespace divfree {
namespace {

using namespace polar;

OutputPlan plan_outputs(const PolarOptions& options, const Inputs& inputs) {
  OutputPlan plan{.record = {{"program", "reparam_polar"},
                             {"radius", options.radius},
                             {"position", options.position},
                             {"keep", options.keep},
                             {"angular-momentum", options.angular_momentum},
                             {"phi0", options.phi0},
                             {"particle-mass", fmt::format("{}", options.mass)}},
                  .vtk_arrays = Worker::vtk_arrays(options.radius.empty()),
                  .other_inputs = inputs.other_files};
  std::erase_if(plan.record, [](const auto& entry) { return entry.second.empty(); });
  for (const InputField& input : inputs.cases)
    plan.fields.push_back({result_field(input, "position"), result_field(input, "velocity")});
  return plan;
}

std::vector<Figures> run_tracks(const Comm& world, const PolarOptions& options,
                                const Inputs& inputs, const OutputPlan& plan, Outputs& outputs,
                                Seconds& seconds) {
  // A trajectory may run through every file, so all results are open at once.
  Stopwatch clock;
  for (std::size_t index = 0; index < inputs.cases.size(); ++index) outputs.begin_case(index);
  seconds.write += clock.lap();
  std::vector<Figures> rows;
  world.fail_together([&] {
    for (std::size_t track = 0; track < inputs.tracks.size(); ++track) {
      const Range all = inputs.cases[inputs.tracks[track].parts[0]].selected.samples;
      // The shares rotate, so that groups of one sample each do not all fall to rank 0.
      const Range share = even_share(all.size(), world.size(),
                                     (world.rank() + static_cast<Index>(track)) % world.size());
      Worker(options, inputs, track, plan, outputs, seconds)
          .run({all.begin + share.begin, all.begin + share.end}, rows);
    }
  });
  clock.lap();
  for (std::size_t index = 0; index < inputs.cases.size(); ++index) outputs.end_case(index);
  seconds.write += clock.lap();
  return gather(world, rows);
}

}  // namespace

ExitCode reparam_files(const Comm& world, PolarOptions options, std::ostream& out) {
  const Stopwatch clock;
  const Inputs inputs = find_inputs(world, options);
  Seconds seconds{.read = clock.seconds()};
  CommonOptions common = options.common;
  if (common.dry_run) common.output = common.vtk = "";
  const OutputPlan plan = plan_outputs(options, inputs);
  // Each input is open beside its result.
  allow_open_files(world, 2 * std::ssize(common.inputs));
  Outputs outputs(world, common, inputs.cases, plan);

  Report report("reparam_polar");
  const auto print = [&] {
    if (world.is_root()) out << report.take_text() << std::flush;
  };
  report_reading(report, inputs.cases, common);
  report.say("Keep", "keep", options.keep);
  report.set("particle_mass", options.mass);
  report.line("Mass", "{particle_mass:+}");
  report.set("ranks.total", Index{world.size()});
  report.set("megabytes_per_rank",
             static_cast<Index>((inputs.bytes + MemoryLimit::overhead) / 1e6));
  if (common.dry_run) {
    report.line("Memory", "about {megabytes_per_rank} MB on each rank");
    outputs.commit_report(report);
  } else {
    print();
    report_figures(report, run_tracks(world, options, inputs, plan, outputs, seconds), inputs,
                   options);
    close_report(report, world, seconds, {});
    outputs.commit(report);
  }
  print();
  return ExitCode::done;
}

}  // namespace divfree
