#include "command_line.hpp"

#include <cmath>
#include <csignal>
#include <iostream>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "divfree/base/lockstep.hpp"
#include "divfree/base/session.hpp"
#include "divfree/io/text.hpp"
#include "divfree/run/rank_groups.hpp"

namespace divfree {

struct CommandLine::State {
  CLI::App app;
  std::string section;
  std::vector<std::string> inputs;
  std::string dtype;
  std::map<std::string, std::string> settings;  ///< The text of each option of reading.
};

CommandLine::CommandLine(const std::string& program, const std::string& summary,
                         const std::string& example, CommonOptions& common, Kind kind,
                         const std::vector<std::string>& without)
    : state_(std::make_unique<State>()), common_(common) {
  CLI::App& app = state_->app;
  app.name(program)->description(summary);
  app.set_version_flag("--version", fmt::format("{} {}", program, version()));
  app.footer(fmt::format(
      "Options are needed only where the file is silent; --dry-run shows how it is read.\n"
      "A NAME is [FILE:]dataset, 'dataset[c=0:2]' or object@attribute.\n"
      "PETSc's own options follow a lone --.\n\nExample:\n  {} {}",
      program, example));
  app.add_option(
         "INPUT", state_->inputs,
         "An HDF5, VTK (.vtu, .pvtu, .pvd) or XDMF file, or several that form a time series")
      ->required()
      ->type_name("FILE");
  add_reading_options();
  add_writing_options();
  std::vector<std::string> unwanted{"--csv", "--plot"};
  if (kind == Kind::checker) unwanted = {"--output", "--dtype", "--resume"};
  unwanted.insert(unwanted.end(), without.begin(), without.end());
  // --ends and --surface only refine a scheme, so a program without --scheme has neither.
  if (std::ranges::count(without, "--scheme") > 0)
    unwanted.insert(unwanted.end(), {"--ends", "--surface"});
  for (const std::string& name : unwanted) app.remove_option(app.get_option(name));
}

CommandLine::~CommandLine() = default;

void CommandLine::add_reading_options() {
  section("Input");
  text("--field", "NAME,...", common_.read.field,
       "One dataset, or one per component in x, y, z order");
  setting("--axes", "n,t,c,x,y,z,p",
          "What each stored axis is: sample (any number of them), time, component, space, point; 1 "
          "for an axis of length 1");
  text("--each", "PATTERN", common_.each,
       "Do the job for each matching group, with NAMEs relative to it");
  setting("--scale", "S,...", "Physical = stored * S + O, one entry per stored channel");
  setting("--offset", "O,...", "See --scale");
  setting("--dt", "STEP", "A uniform time step");
  setting("--time", "NAME", "The times");
  text("--frames", "A:B", common_.frames, "Only these times, from 0, B excluded");
  text("--samples", "A:B", common_.samples, "Only these samples");
  flag("--ignore-record", common_.read.ignores_record,
       "Take no settings from the record of an input that is a result");
  section("Geometry");
  setting("--geometry", "KIND",
          "cartesian, axisymmetric, or sphere with longitude x and latitude y in degrees");
  setting("--radial", "AXIS", "The radius of an axisymmetric field: x or y");
  setting("--planet-radius", "R", "The radius of the sphere; by default the Earth's, 6.371e6 m");
  setting("--spacing", "dx,dy,dz", "Uniform steps; one serves all axes");
  setting("--origin", "x,y,z", "The first stored point, with --spacing");
  setting("--coords", "NAME,...", "The coordinates, in x, y, z order");
  setting("--location", "WHERE", "nodes, centres or faces");
  setting("--faces", "WHICH,...",
          "The face of each cell that n values hold: low (default) or high; or x=low,z=high");
  setting("--face-coords", "NAME,...", "Where those faces are, if --coords has the centres");
  setting("--crop", "N,...", "Layers of halo cells at each end, which do not count; or x=3,y=3");
  setting("--bc", "KIND,...",
          "open (default), periodic, wall, noslip or fixed; or x=periodic,y-=wall");
  setting("--endpoint", "HOW", "Whether periodic axes store both ends: repeated or distinct");
  setting("--scheme", "SCHEME", "spectral, central2, central4, staggered or box");
  setting("--ends", "HOW",
          "The differences at open sides: smooth (default), or numpy as in numpy.gradient");
  setting("--mask", "NAME", "Values count where it exceeds 0.5; the others pass through");
  setting("--solid", "NAME", "An obstacle where it exceeds 0.5, or by a test such as 'sdf<0'");
  setting("--surface", "HOW",
          "Whether the wall of a solid may cut cells: cut (default) or staircase");
  section("Meshes and points");
  setting("--mesh", "FILE", "A Gmsh, VTU, VTKHDF or XDMF file; name its tags in --bc");
  setting("--points", "NAME", "The position of each node or point");
  setting("--cells", "NAME", "The nodes of each cell");
  setting("--tags", "NAME", "A type for each node, to name sides as in --bc 4=fixed,6=noslip");
  setting("--shape", "N,M", "The index axes of a flattened body-fitted grid, the slowest first");
}

void CommandLine::add_writing_options() {
  CLI::App& app = state_->app;
  section("Output");
  text("-o,--output", "FILE|DIR/", common_.output,
       "The result: a copy of the input with the new values in it");
  flag("--overwrite", common_.overwrite, "Replace outputs that exist");
  flag("--resume", common_.resume, "Go on from where the same command was interrupted");
  app.add_option("--dtype", state_->dtype, "Store the result as float64")
      ->check(CLI::IsMember({"f64"}))
      ->group(state_->section);
  text("--vtk", "FILE.pvd", common_.vtk, "Export for ParaView");
  text("--vtk-fields", "ARRAY,...", common_.vtk_fields, "Export only these arrays");
  text("--vtk-frames", "A:B[:STEP]", common_.vtk_frames, "Export only these times");
  const CLI::Validator positive = CLI::Range(1, std::numeric_limits<int>::max()).description("");
  app.add_option("--vtk-stride", common_.vtk_stride, "Export every Nth point along each axis")
      ->check(positive)
      ->type_name("N")
      ->group(state_->section);
  for (const char* name : {"--vtk-fields", "--vtk-frames", "--vtk-stride"})
    app.get_option(name)->needs("--vtk");
  text("--report", "FILE.json", common_.report, "Every printed figure, for scripts");
  text("--csv", "FILE.csv", common_.csv, "The figures of each frame");
  text("--plot", "FILE.svg", common_.plot, "The checks over time");
  flag("--dry-run", common_.dry_run, "Say what was understood and how much memory is needed");
  app.add_option("--ranks", common_.planned_ranks, "With --dry-run: estimate for a job of N ranks")
      ->check(positive)
      ->needs("--dry-run")
      ->type_name("N")
      ->group(state_->section);
  app.add_option("--ranks-per-frame", common_.ranks_per_frame, "How many MPI ranks share one frame")
      ->check(positive)
      ->type_name("N")
      ->group(state_->section);
}

void CommandLine::section(const std::string& title) { state_->section = title; }

void CommandLine::flag(const std::string& name, bool& value, const std::string& help) {
  state_->app.add_flag(name, value, help)->group(state_->section);
}

void CommandLine::text(const std::string& name, const std::string& kind, std::string& value,
                       const std::string& help) {
  // An empty value is usually a shell variable that was never set.
  const auto is_given = [](const std::string& given) {
    return given.empty() ? "the value is empty" : "";
  };
  state_->app.add_option(name, value, help)
      ->check(is_given)
      ->type_name(kind)
      ->group(state_->section);
}

void CommandLine::setting(const std::string& name, const std::string& kind,
                          const std::string& help) {
  text(name, kind, state_->settings[name], help);
}

void CommandLine::texts(const std::string& name, const std::string& kind,
                        std::vector<std::string>& values, const std::string& help) {
  state_->app.add_option(name, values, help)
      ->allow_extra_args(false)
      ->type_name(kind)
      ->group(state_->section);
}

void CommandLine::choice(const std::string& name, const std::vector<std::string>& allowed,
                         const std::function<void(const std::string&)>& store,
                         const std::string& help) {
  state_->app.add_option_function<std::string>(name, store, help)
      ->check(CLI::IsMember(allowed).description(""))
      ->type_name(fmt::format("{}", fmt::join(allowed, "|")))
      ->group(state_->section);
}

void CommandLine::choices(const std::string& name, std::vector<std::string>& values,
                          const std::vector<std::string>& allowed, const std::string& help) {
  state_->app.add_option(name, values, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(allowed).description(""))
      ->type_name(fmt::format("{}", fmt::join(allowed, "|")))
      ->group(state_->section);
}

void CommandLine::number(const std::string& name, double lowest,
                         const std::function<void(double)>& store, const std::string& help) {
  const auto checked = [=](double value) {
    if (!(value >= lowest) || std::isinf(value))
      refuse("{} is {}. Give a finite number of at least {}", name, value, lowest);
    store(value);
  };
  state_->app.add_option_function<double>(name, checked, help)
      ->type_name("NUMBER")
      ->group(state_->section);
}

bool CommandLine::parse(std::vector<std::string> arguments, bool speaks) {
  std::ranges::reverse(arguments);
  try {
    state_->app.parse(arguments);
  } catch (const CLI::Success& request) {
    if (speaks) state_->app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    refuse("{}. See {} --help", error.what(), state_->app.get_name());
  }
  common_.inputs.assign(state_->inputs.begin(), state_->inputs.end());
  for (const auto& [name, text] : state_->settings) {
    if (!text.empty()) parse_setting(common_.read, name.substr(2), text);
  }
  common_.float64 = !state_->dtype.empty();
  return true;
}

int CommandLine::run(int argc, char** argv, const std::function<ExitCode(const Comm&)>& work) {
  spell_options_with(spell_for_command_line);
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto separator = std::ranges::find(arguments, "--");
  common_.command = state_->app.get_name();
  for (const std::string& argument : arguments) common_.command += " " + shell_word(argument);
  // With these signals ignored, a closed pipe or a limit on file size makes a write fail, and the
  // run can clean up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  std::optional<Session> session;
  bool speaks = true;
  try {
    session.emplace(
        std::vector(separator + (separator == arguments.end() ? 0 : 1), arguments.end()));
    speaks = Comm::world().is_root();
    if (!parse({arguments.begin(), separator}, speaks)) return 0;
    return static_cast<int>(work(Comm::world()));
  } catch (const Error& error) {
    if (speaks) std::cerr << fmt::format("error: {}.\n", error.what());
    if (error.code() == ExitCode::failure) {
      // HDF5 crashes while shutting down if it could not close a file, as on a full disk.
      MPI_Barrier(MPI_COMM_WORLD);
      std::_Exit(static_cast<int>(error.code()));
    }
    return static_cast<int>(error.code());
  } catch (const std::exception& error) {
    abort_job(error);
  }
}

}  // namespace divfree
