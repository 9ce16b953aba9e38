#include "divfree/programs/polar.hpp"

#include <memory>
#include <utility>

#include "divfree/programs/common/job.hpp"
#include "divfree/programs/common/open_files.hpp"
#include "divfree/programs/polar/orbit_worker.hpp"
#include "divfree/programs/polar/report.hpp"

namespace divfree {
namespace {

OutputPlan plan_outputs(const PolarOptions& options, const polar::Trajectories& trajectories) {
  OutputPlan plan{.record = {{"radius", options.radius},
                             {"position", options.position},
                             {"keep", options.keep},
                             {"angular-momentum", options.angular_momentum},
                             {"phi0", options.phi0},
                             {"particle-mass", fmt::format("{}", options.mass)}},
                  .vtk_arrays = polar::vtk_arrays(options.radius.empty()),
                  .other_inputs = trajectories.other_files()};
  for (const InputField& input : trajectories.inputs) {
    plan.fields.push_back(
        {polar::result_field(input, "position"), polar::result_field(input, "velocity")});
  }
  return plan;
}

}  // namespace

ExitCode reparam_files(const Comm& world, PolarOptions options, std::ostream& out) {
  const Stopwatch clock;
  const polar::Trajectories trajectories = polar::find_trajectories(world, options);
  const double reading_seconds = clock.seconds();
  // Every input file is open beside its result.
  allow_open_files(world, 2 * std::ssize(options.common.inputs));
  options.common.ranks_per_frame = 1;  // One rank does a whole trajectory.
  Job job(world, options.common, {.name = "reparam_polar", .frames_noun = "trajectories"},
          trajectories.inputs, out);
  const OutputPlan plan = plan_outputs(options, trajectories);
  if (!job.start(plan, trajectories.bytes, [&] { polar::report_settings(job.report(), options); }))
    return ExitCode::done;

  const auto rows = unpack_rows<OrbitFigures>(job.run_with_outputs([&](const LoopSetup& setup) {
    setup.seconds.read += reading_seconds;
    // A trajectory may run through every file, so the whole run is one segment.
    const Segment whole_run{.inputs = {0, std::ssize(trajectories.inputs)},
                            .batches = polar::cut_into_batches(trajectories, world.size()),
                            .make_worker = [&] {
                              return std::make_unique<polar::OrbitWorker>(options, trajectories,
                                                                          plan.fields, setup);
                            }};
    return run_frame_loop(setup, {whole_run});
  }));
  polar::report_orbits(job.report(), rows, trajectories.inputs, options);
  return job.finish(ExitCode::done);
}

}  // namespace divfree
